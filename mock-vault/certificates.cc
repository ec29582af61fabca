#include "mock-vault/certificates.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

#include "mock-vault/messages.h"

namespace mock_vault {
namespace {

constexpr long kSecondsPerDay = 24L * 60 * 60;

void Require(bool succeeded) {
  if (succeeded) return;
  char reason[256];
  ERR_error_string_n(ERR_get_error(), reason, sizeof reason);
  throw std::runtime_error(std::string("cannot make a certificate: ") + reason);
}

template <typename T, typename Free>
std::unique_ptr<T, Free> Own(T* object, Free release) {
  Require(object != nullptr);
  return {object, release};
}

auto PemReader(const std::string& pem) { return Own(BIO_new_mem_buf(pem.c_str(), -1), BIO_free); }

auto Unsigned(const std::string& common_name, EVP_PKEY* key) {
  auto certificate = Own(X509_new(), X509_free);
  X509* draft = certificate.get();
  const auto subject = Own(X509_NAME_new(), X509_NAME_free);
  const auto* name = reinterpret_cast<const unsigned char*>(common_name.c_str());
  Require(
      X509_set_version(draft, X509_VERSION_3) &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(draft),
                              std::stoull("1" + RandomHex(15), nullptr, 16)) &&
      X509_gmtime_adj(X509_getm_notBefore(draft), -kSecondsPerDay) &&
      X509_gmtime_adj(X509_getm_notAfter(draft), 30 * kSecondsPerDay) &&
      X509_NAME_add_entry_by_NID(subject.get(), NID_commonName, MBSTRING_UTF8, name, -1, -1, 0) &&
      X509_set_subject_name(draft, subject.get()) && X509_set_pubkey(draft, key));
  return certificate;
}

void Extend(X509* certificate, X509* issuer, int extension_id, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const auto extension =
      Own(X509V3_EXT_conf_nid(nullptr, &context, extension_id, value.c_str()), X509_EXTENSION_free);
  Require(X509_add_ext(certificate, extension.get(), -1));
}

void Sign(X509* certificate, X509* issuer, EVP_PKEY* issuer_key) {
  Extend(certificate, issuer, NID_subject_key_identifier, "hash");
  Require(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
          X509_sign(certificate, issuer_key, EVP_sha256()) > 0);
}

std::string Written(BIO* memory) {
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory, &text);
  return {text, static_cast<size_t>(size)};
}

KeyPair ToPem(X509* certificate, EVP_PKEY* key) {
  const auto certificate_pem = Own(BIO_new(BIO_s_mem()), BIO_free);
  const auto key_pem = Own(BIO_new(BIO_s_mem()), BIO_free);
  Require(PEM_write_bio_X509(certificate_pem.get(), certificate) &&
          PEM_write_bio_PrivateKey(key_pem.get(), key, nullptr, nullptr, 0, nullptr, nullptr));
  return {Written(certificate_pem.get()), Written(key_pem.get())};
}

std::string AlternativeNames(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    in6_addr address{};
    const bool is_ip = inet_pton(AF_INET, name.c_str(), &address) == 1 ||
                       inet_pton(AF_INET6, name.c_str(), &address) == 1;
    list.append(list.empty() ? "" : ",").append(is_ip ? "IP:" : "DNS:").append(name);
  }
  return list;
}

}  // namespace

CertificateAuthority::CertificateAuthority() {
  const auto key = Own(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto root = Unsigned("mock-vault CA " + RandomHex(16), key.get());
  Extend(root.get(), root.get(), NID_basic_constraints, "critical,CA:TRUE");
  Extend(root.get(), root.get(), NID_key_usage, "critical,keyCertSign");
  Sign(root.get(), root.get(), key.get());
  root_ = ToPem(root.get(), key.get());
}

KeyPair CertificateAuthority::Issue(const std::string& common_name,
                                    const std::vector<std::string>& dns_names_or_ips) const {
  const auto root =
      Own(PEM_read_bio_X509(PemReader(pem()).get(), nullptr, nullptr, nullptr), X509_free);
  const auto root_key =
      Own(PEM_read_bio_PrivateKey(PemReader(root_.key_pem).get(), nullptr, nullptr, nullptr),
          EVP_PKEY_free);
  const auto key = Own(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto leaf = Unsigned(common_name, key.get());
  Extend(leaf.get(), root.get(), NID_authority_key_identifier, "keyid");
  Extend(leaf.get(), root.get(), NID_key_usage, "critical,digitalSignature");
  Extend(leaf.get(), root.get(), NID_ext_key_usage, "serverAuth,clientAuth");
  if (!dns_names_or_ips.empty()) {
    Extend(leaf.get(), root.get(), NID_subject_alt_name, AlternativeNames(dns_names_or_ips));
  }
  Sign(leaf.get(), root.get(), root_key.get());
  return ToPem(leaf.get(), key.get());
}

}  // namespace mock_vault
