#include "vault/tls_files.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "base/exit_hold.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kMaxPemBytes = 256 << 10;

Trust OpenFirstStore(const TlsSettings& settings) {
  if (!settings.ca_bytes.empty()) {
    return {"VAULT_CACERT_BYTES",
            HoldsCertificate(settings.ca_bytes) ? settings.ca_bytes + "\n" : ""};
  }
  if (!settings.ca_folder.empty()) return OpenStore("VAULT_CAPATH", "", {settings.ca_folder});
  if (settings.ssl_cert_file.empty() && settings.ssl_cert_dir.empty()) return OpenSystemStore();
  const std::vector<std::string_view> folders = Split(settings.ssl_cert_dir, ':');
  return OpenStore("SSL_CERT_FILE or SSL_CERT_DIR", settings.ssl_cert_file,
                   {folders.begin(), folders.end()});
}

Result<Trust> ReadTrust(const TlsSettings& settings) {
  if (!settings.ca_file.empty()) {
    Result<std::string> pem = ReadCertificates(settings.ca_file);
    if (pem.ok()) return Trust{"VAULT_CACERT", std::move(*pem)};
    return BadSetting(Concat("cannot use VAULT_CACERT ", QuotedPath(settings.ca_file), " (",
                             pem.error().message, "); name the PEM file of Vault's CA"));
  }
  Trust trust = OpenFirstStore(settings);
  if (!trust.pem.empty() || !trust.hashed_folders.empty()) return trust;
  return BadSetting(Concat("there is no PEM certificate in ", trust.origin,
                           "; set VAULT_CACERT to the PEM file of Vault's CA"));
}

Result<WipedText> ReadPem(std::string_view setting, const std::string& path) {
  const Result<WipedText> bytes = ReadFile(path, kMaxPemBytes);
  if (bytes.ok() && !bytes->empty()) return DecodeText(bytes->view());
  return Error{ErrorKind::kCredential,
               Concat("cannot use ", setting, " ", QuotedPath(path), " (",
                      bytes.ok() ? "it is empty" : bytes.error().message, "); name a PEM file")};
}

auto OpenPem(const WipedText& pem) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(
      BIO_new_mem_buf(pem.c_str(), static_cast<int>(pem.size())), BIO_free);
}

// Without a callback OpenSSL would prompt on the terminal.
int GiveNoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

}  // namespace

Result<TlsOptions> ReadServerTrust(const TlsSettings& settings, const Url& address) {
  TlsOptions tls{.verify = !settings.skip_verify, .server_name = settings.server_name};
  if (!tls.verify) return tls;
  Result<Trust> trust = ReadTrust(settings);
  // A plain address needs trust only if it redirects to TLS, and then fails for the lack of it.
  if (!trust.ok() && address.tls) return trust.error();
  tls.trust = trust.ok() ? std::move(*trust) : Trust{"any readable CA"};
  return tls;
}

Status ReadClientKey(const TlsSettings& settings, TlsOptions& tls) {
  if (settings.client_cert.empty()) return Ok();
  Result<WipedText> certificate = ReadPem("VAULT_CLIENT_CERT", settings.client_cert);
  RETURN_IF_ERROR(certificate);
  Result<WipedText> key = ReadPem("VAULT_CLIENT_KEY", settings.client_key);
  RETURN_IF_ERROR(key);
  tls.client_certificate = std::move(*certificate);
  tls.client_key = std::move(*key);
  return Ok();
}

Status CheckClientKey(const TlsOptions& tls) {
  if (tls.client_certificate.empty() && tls.client_key.empty()) return Ok();
  const ExitHold hold;
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(OpenPem(tls.client_certificate).get(), nullptr, GiveNoPassphrase, nullptr),
      X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(OpenPem(tls.client_key).get(), nullptr, GiveNoPassphrase, nullptr),
      EVP_PKEY_free);

  const char* problem = nullptr;
  if (!certificate) {
    problem = "VAULT_CLIENT_CERT holds no PEM certificate; name the client certificate's file";
  } else if (!key && Contains(tls.client_key.view(), "ENCRYPTED")) {
    problem = "VAULT_CLIENT_KEY needs a passphrase, which a job cannot type; use a key without one";
  } else if (!key) {
    problem = "VAULT_CLIENT_KEY holds no PEM private key; name the client key's file";
  } else if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    problem = "VAULT_CLIENT_KEY does not match VAULT_CLIENT_CERT; use the certificate's own key";
  }
  return problem == nullptr ? Ok() : Error{ErrorKind::kCredential, problem};
}

}  // namespace env_vault
