#include "base/fingerprint.h"

#include <openssl/sha.h>

#include <cstring>

#include "base/printable.h"

namespace env_vault {

// OpenSSL's newer interface depends on state that its exit handler frees.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::string Fingerprint(std::string_view bytes) {
  SHA256_CTX context;
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest, &context);
  explicit_bzero(&context, sizeof(context));
  return Hex({reinterpret_cast<const char*>(digest), 8});
}
#pragma GCC diagnostic pop

}  // namespace env_vault
