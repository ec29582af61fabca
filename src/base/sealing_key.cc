#include "base/sealing_key.h"

#include <openssl/aes.h>
#include <openssl/modes.h>

#include <memory>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// The last byte is the format version. Raise it with any change to the envelope or a SharedRead.
constexpr std::string_view kHeader = "NEVC\x05";
constexpr size_t kFileNameBytes = 16;
constexpr size_t kNonceBytes = 12;
constexpr size_t kTagBytes = 16;

unsigned char* Bytes(const char* text) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(text));
}

// OpenSSL's newer interface would cost each rank milliseconds to start.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
class Gcm {
 public:
  Gcm(const WipedText& key, const char* nonce) {
    const auto encrypt = [](const unsigned char* in, unsigned char* out, const void* schedule) {
      AES_encrypt(in, out, static_cast<const AES_KEY*>(schedule));
    };
    AES_set_encrypt_key(Bytes(key.c_str()), 256, schedule_.data());
    context_.reset(CRYPTO_gcm128_new(schedule_.data(), encrypt));
    if (!context_) throw std::bad_alloc();
    CRYPTO_gcm128_setiv(get(), Bytes(nonce), kNonceBytes);
    CRYPTO_gcm128_aad(get(), Bytes(kHeader.data()), kHeader.size());
  }

  GCM128_CONTEXT* get() const { return context_.get(); }

 private:
  std::vector<AES_KEY, WipingAllocator<AES_KEY>> schedule_{1};
  std::unique_ptr<GCM128_CONTEXT, void (*)(GCM128_CONTEXT*)> context_{nullptr,
                                                                      CRYPTO_gcm128_release};
};
#pragma GCC diagnostic pop

}  // namespace

SealingKey::SealingKey(std::string_view text)
    : name_(Hex(Sha256(WipedText("name ").Append(text).view()).view().substr(0, kFileNameBytes))),
      key_(Sha256(WipedText("key ").Append(text).view())) {}

std::string SealingKey::Seal(std::string_view plain) const {
  std::string sealed = Concat(kHeader, RandomBytes(kNonceBytes));
  sealed.resize(sealed.size() + plain.size() + kTagBytes);
  const char* nonce = sealed.data() + kHeader.size();
  unsigned char* body = Bytes(nonce + kNonceBytes);
  const Gcm gcm(key_, nonce);
  CRYPTO_gcm128_encrypt(gcm.get(), Bytes(plain.data()), body, plain.size());
  CRYPTO_gcm128_tag(gcm.get(), body + plain.size(), kTagBytes);
  return sealed;
}

std::optional<WipedText> SealingKey::Open(std::string_view sealed) const {
  constexpr size_t kOverhead = kHeader.size() + kNonceBytes + kTagBytes;
  if (!sealed.starts_with(kHeader) || sealed.size() < kOverhead) return std::nullopt;
  const char* nonce = sealed.data() + kHeader.size();
  const unsigned char* body = Bytes(nonce + kNonceBytes);
  WipedText plain;
  plain.Resize(sealed.size() - kOverhead);
  const Gcm gcm(key_, nonce);
  CRYPTO_gcm128_decrypt(gcm.get(), body, Bytes(plain.data()), plain.size());
  if (CRYPTO_gcm128_finish(gcm.get(), body + plain.size(), kTagBytes) != 0) return std::nullopt;
  return plain;
}

}  // namespace env_vault
