#include "http/client_identity.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kMaxPemBytes = 256 << 10;

Result<Secret> ReadPem(std::string_view setting, const std::string& path) {
  const Result<Secret> bytes = ReadFile(path, kMaxPemBytes);
  if (bytes.ok() && !bytes->empty()) return DecodeText(bytes->view());
  return Error{ErrorKind::kCredential,
               Concat("cannot use ", setting, " ", Quoted(path), " (",
                      bytes.ok() ? "it is empty" : bytes.error().message, "); name a PEM file")};
}

auto OpenPem(const Secret& pem) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(
      BIO_new_mem_buf(pem.c_str(), static_cast<int>(pem.size())), BIO_free);
}

// Without a callback OpenSSL would prompt on the terminal.
int RefusePassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

}  // namespace

Result<ClientIdentity> ReadClientIdentity(const TlsSettings& settings) {
  if (settings.client_cert.empty()) return ClientIdentity();
  Result<Secret> certificate = ReadPem("VAULT_CLIENT_CERT", settings.client_cert);
  if (!certificate.ok()) return certificate.error();
  Result<Secret> key = ReadPem("VAULT_CLIENT_KEY", settings.client_key);
  if (!key.ok()) return key.error();
  return ClientIdentity{std::move(*certificate), std::move(*key)};
}

Status CheckClientIdentity(const ClientIdentity& identity) {
  if (identity.certificate.empty() && identity.key.empty()) return Ok();
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(OpenPem(identity.certificate).get(), nullptr, RefusePassphrase, nullptr),
      X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(OpenPem(identity.key).get(), nullptr, RefusePassphrase, nullptr),
      EVP_PKEY_free);

  const char* problem = nullptr;
  if (!certificate) {
    problem = "VAULT_CLIENT_CERT holds no PEM certificate; name the client certificate's file";
  } else if (!key && Contains(identity.key.view(), "ENCRYPTED")) {
    problem = "VAULT_CLIENT_KEY needs a passphrase, which a job cannot type; use a key without one";
  } else if (!key) {
    problem = "VAULT_CLIENT_KEY holds no PEM private key; name the client key's file";
  } else if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    problem = "VAULT_CLIENT_KEY does not match VAULT_CLIENT_CERT; use the certificate's own key";
  }
  return problem == nullptr ? Ok() : Error{ErrorKind::kCredential, problem};
}

}  // namespace env_vault
