#include "base/fingerprint.h"

#include <openssl/sha.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

#include "base/printable.h"

namespace env_vault {

// OpenSSL's newer interface depends on state that its exit handler frees.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
WipedText Sha256(std::string_view bytes) {
  WipedText digest;
  digest.Resize(SHA256_DIGEST_LENGTH);
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &context);
  explicit_bzero(&context, sizeof(context));
  return digest;
}
#pragma GCC diagnostic pop

std::string Fingerprint(std::string_view bytes) { return Hex(Sha256(bytes).view().substr(0, 8)); }

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) throw std::system_error(errno, std::generic_category());
  return bytes;
}

}  // namespace env_vault
