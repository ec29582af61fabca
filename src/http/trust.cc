#include "http/trust.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/folder.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "settings/values.h"

namespace env_vault {
namespace {

constexpr size_t kMaxBundleBytes = 8 << 20;
constexpr int kMaxFolderDepth = 4;

bool HoldsCertificate(std::string_view text) { return Contains(text, "CERTIFICATE-----"); }

Result<std::string> ReadCertificates(const std::string& path) {
  const Result<Secret> bytes = ReadFile(path, kMaxBundleBytes);
  if (!bytes.ok()) return bytes.error();
  const Secret text = DecodeText(bytes->view());
  if (!HoldsCertificate(text.view())) return BadValue("it holds no PEM certificate");
  return Concat(text.view(), "\n");
}

// Takes what certificates there are: folders also hold keys, notes and dead links.
void CollectCertificates(const std::string& path, int depth, std::string& pem) {
  if (const Result<std::string> found = ReadCertificates(path); found.ok()) {
    if (pem.size() < kMaxBundleBytes) pem += *found;
  } else if (const auto names = ListFolder(path); names.ok() && depth < kMaxFolderDepth) {
    for (const std::string& name : *names) {
      CollectCertificates(Concat(path, "/", name), depth + 1, pem);
    }
  }
}

bool HasHashedNames(const std::string& folder) {
  const Result<std::vector<std::string>> names = ListFolder(folder);
  return names.ok() && std::any_of(names->begin(), names->end(), [](const std::string& name) {
           return name.find_first_not_of("0123456789abcdef") == 8 && name.substr(8) == ".0";
         });
}

Trust FromStore(std::string source, std::string bundle, std::vector<std::string> folders) {
  Trust trust{.source = std::move(source), .unread = folders};
  if (!bundle.empty()) trust.unread.push_back(std::move(bundle));
  std::erase_if(folders, [](const std::string& folder) { return !HasHashedNames(folder); });
  trust.hashed_folders = Join(folders, ":");
  if (folders.empty()) ReadWholeStore(trust);
  return trust;
}

Trust FromOtherSettings(const TlsSettings& settings, const SystemStore& system) {
  if (!settings.ca_bytes.empty()) {
    return {"VAULT_CACERT_BYTES",
            HoldsCertificate(settings.ca_bytes) ? settings.ca_bytes + "\n" : ""};
  }
  if (!settings.ca_folder.empty()) return FromStore("VAULT_CAPATH", "", {settings.ca_folder});
  if (!settings.ssl_cert_file.empty() || !settings.ssl_cert_dir.empty()) {
    const std::vector<std::string_view> folders = Split(settings.ssl_cert_dir, ':');
    return FromStore("SSL_CERT_FILE or SSL_CERT_DIR", settings.ssl_cert_file,
                     {folders.begin(), folders.end()});
  }
  const auto bundle =
      std::find_if(system.bundles.begin(), system.bundles.end(),
                   [](const auto& path) { return access(path.c_str(), R_OK) == 0; });
  return FromStore("the system's CA store", bundle == system.bundles.end() ? "" : *bundle,
                   system.folders);
}

}  // namespace

Result<Trust> LoadTrust(const TlsSettings& settings, const SystemStore& system) {
  if (!settings.ca_file.empty()) {
    Result<std::string> pem = ReadCertificates(settings.ca_file);
    if (!pem.ok()) {
      return BadValue(Concat("cannot use VAULT_CACERT ", Quoted(settings.ca_file), " (",
                             pem.error().message, "); name the PEM file of Vault's CA"));
    }
    return Trust{.source = "VAULT_CACERT", .pem = std::move(*pem)};
  }
  Trust trust = FromOtherSettings(settings, system);

  if (trust.pem.empty() && trust.hashed_folders.empty()) {
    return BadValue(Concat("there is no PEM certificate in ", trust.source,
                           "; set VAULT_CACERT to the PEM file of Vault's CA"));
  }
  return trust;
}

void ReadWholeStore(Trust& trust) {
  for (const std::string& path : std::exchange(trust.unread, {})) {
    CollectCertificates(path, 0, trust.pem);
  }
}

}  // namespace env_vault
