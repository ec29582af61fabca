#include "base/sealing_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <sys/random.h>

#include <memory>

#include "base/exit_hold.h"
#include "base/printable.h"

namespace env_vault {
namespace {

// The last byte is the format version. Raise it with any change to the envelope or a SharedRead.
constexpr std::string_view kHeader = "NEVC\x04";
constexpr int kFileNameBytes = 16;
constexpr int kKeyBytes = 32;
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;

enum class Direction { kOpen = 0, kSeal = 1 };

unsigned char* Bytes(const char* text) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(text));
}

// `out` takes as many bytes as `in` has. Sealing writes `tag`, and opening checks it.
bool RunGcm(Direction direction, const WipedText& key, const char* nonce, std::string_view in,
            char* out, const char* tag) {
  const ExitHold hold;
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  const bool sealing = direction == Direction::kSeal;
  int written = 0;
  const auto update = [&](char* to, std::string_view from) {
    return EVP_CipherUpdate(context, Bytes(to), &written, Bytes(from.data()),
                            static_cast<int>(from.size())) == 1;
  };
  const auto move_tag = [&](int control) {
    return EVP_CIPHER_CTX_ctrl(context, control, kTagBytes, Bytes(tag)) == 1;
  };
  return context != nullptr &&
         EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, Bytes(key.c_str()), Bytes(nonce),
                           static_cast<int>(direction)) == 1 &&
         update(nullptr, kHeader) && update(out, in) &&
         (sealing || move_tag(EVP_CTRL_AEAD_SET_TAG)) &&
         EVP_CipherFinal_ex(context, Bytes(out + written), &written) == 1 &&
         (!sealing || move_tag(EVP_CTRL_AEAD_GET_TAG));
}

}  // namespace

std::optional<CacheKey> CacheKey::Derive(std::string_view identity) {
  const ExitHold hold;
  const std::unique_ptr<EVP_KDF, decltype(&EVP_KDF_free)> hkdf(
      EVP_KDF_fetch(nullptr, OSSL_KDF_NAME_HKDF, nullptr), EVP_KDF_free);
  const std::unique_ptr<EVP_KDF_CTX, decltype(&EVP_KDF_CTX_free)> context(
      EVP_KDF_CTX_new(hkdf.get()), EVP_KDF_CTX_free);
  char digest[] = "SHA256";
  char purpose[] = "nccl-env-vault node cache";
  const OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest, 0),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, Bytes(identity.data()),
                                        identity.size()),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, purpose, sizeof(purpose) - 1),
      OSSL_PARAM_construct_end()};
  WipedText derived;
  derived.Resize(kFileNameBytes + kKeyBytes);
  if (!context ||
      EVP_KDF_derive(context.get(), Bytes(derived.data()), derived.size(), parameters) != 1) {
    return std::nullopt;
  }
  CacheKey key;
  key.name_ = Hex(derived.view().substr(0, kFileNameBytes));
  key.key_.Append(derived.view().substr(kFileNameBytes));
  return key;
}

std::optional<std::string> CacheKey::Seal(std::string_view plain) const {
  std::string sealed(kHeader);
  sealed.resize(kHeader.size() + kNonceBytes + plain.size() + kTagBytes);
  char* nonce = sealed.data() + kHeader.size();
  char* body = nonce + kNonceBytes;
  if (getrandom(nonce, kNonceBytes, GRND_NONBLOCK) != kNonceBytes ||
      !RunGcm(Direction::kSeal, key_, nonce, plain, body, body + plain.size())) {
    return std::nullopt;
  }
  return sealed;
}

std::optional<WipedText> CacheKey::Open(std::string_view sealed) const {
  constexpr size_t kOverhead = kHeader.size() + kNonceBytes + kTagBytes;
  if (!sealed.starts_with(kHeader) || sealed.size() < kOverhead) return std::nullopt;
  const char* nonce = sealed.data() + kHeader.size();
  const std::string_view body(nonce + kNonceBytes, sealed.size() - kOverhead);
  WipedText plain;
  plain.Resize(body.size());
  if (!RunGcm(Direction::kOpen, key_, nonce, body, plain.data(), body.data() + body.size())) {
    return std::nullopt;
  }
  return plain;
}

}  // namespace env_vault
