#include "real/support/jwt_issuer.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <ctime>
#include <stdexcept>

namespace test_support {
namespace {

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string Base64Url(std::string bytes) {
  std::string text(bytes.size() * 2 + 4, '\0');
  text.resize(EVP_EncodeBlock(Bytes(text), Bytes(bytes), static_cast<int>(bytes.size())));
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  std::erase(text, '=');
  return text;
}

}  // namespace

JwtIssuer::JwtIssuer() : key_(EVP_RSA_gen(2048), EVP_PKEY_free) {
  if (!key_) throw std::runtime_error("cannot make an RSA key");
}

std::string JwtIssuer::PublicKeyPem() const {
  const std::unique_ptr<BIO, decltype(&BIO_free)> memory(BIO_new(BIO_s_mem()), BIO_free);
  if (!PEM_write_bio_PUBKEY(memory.get(), key_.get()))
    throw std::runtime_error("cannot write a key");
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<size_t>(size)};
}

std::string JwtIssuer::Sign(std::chrono::seconds lifetime) const {
  const auto expiry = time(nullptr) + lifetime.count();
  const auto issued = std::min(expiry, time(nullptr)) - 1;
  const std::string claims = R"({"sub":"job","aud":")" + std::string(kAudience) + R"(","nbf":)" +
                             std::to_string(issued) + R"(,"exp":)" + std::to_string(expiry) + "}";
  std::string message = Base64Url(R"({"alg":"RS256","typ":"JWT"})") + "." + Base64Url(claims);

  size_t size = EVP_PKEY_get_size(key_.get());
  std::string signature(size, '\0');
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                       EVP_MD_CTX_free);
  if (EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key_.get()) != 1 ||
      EVP_DigestSign(signer.get(), Bytes(signature), &size, Bytes(message), message.size()) != 1) {
    throw std::runtime_error("cannot sign a JWT");
  }
  return message + "." + Base64Url(signature);
}

}  // namespace test_support
