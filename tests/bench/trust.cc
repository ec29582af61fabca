#include <openssl/pem.h>

#include <filesystem>
#include <iomanip>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "bench/race.h"
#include "bench/suites.h"

namespace bench {
namespace {

using test_support::ReadWholeFile;

// The name under which OpenSSL looks for the certificate in a folder.
std::string HashedName(const std::string& pem_file) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(pem_file.c_str(), "r"),
                                                       BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr), X509_free);
  if (certificate == nullptr) throw std::runtime_error("no certificate in " + pem_file);
  std::ostringstream name;
  name << std::hex << std::setw(8) << std::setfill('0') << X509_subject_name_hash(certificate.get())
       << ".0";
  return name.str();
}

}  // namespace

Rows MeasureTrust(const Options& options) {
  const test_support::RealVault& vault = SharedVault();
  const Env entries = Entries(kUsualEntries);
  vault.PutRaw("secret/usual", ToJson(entries));

  // A private copy of the system's store, as if Vault's CA had been installed.
  const test_support::TempDir store;
  const std::string ca = ReadWholeFile(vault.ca_file());
  for (const auto& file : std::filesystem::directory_iterator(X509_get_default_cert_dir())) {
    if (!file.is_regular_file()) continue;
    store.Write("certs/" + file.path().filename().string(), ReadWholeFile(file.path()));
  }
  store.Write("certs/" + HashedName(vault.ca_file()), ca);
  const std::string bundle =
      store.Write("bundle.pem", ReadWholeFile(X509_get_default_cert_file()) + ca);

  Env settings = SettingsFor(vault, "usual");
  settings.erase("VAULT_CACERT");
  const std::vector<std::pair<std::string, Env>> stores = {
      {"VAULT_CACERT", {{"VAULT_CACERT", vault.ca_file()}}},
      {"hashed folder (Debian)",
       {{"SSL_CERT_DIR", store.Path("certs")}, {"SSL_CERT_FILE", bundle}}},
      {"bundle alone (Red Hat)", {{"SSL_CERT_FILE", bundle}}}};
  std::vector<Contender> contenders;
  for (const Build& build : options.builds) {
    for (const auto& [name, trust] : stores) {
      contenders.push_back(PluginContender(build.name() + ": " + name, build.path,
                                           test_support::With(settings, trust), entries));
    }
  }
  Race(contenders, options.fewer_runs());
  return {};
}

}  // namespace bench
