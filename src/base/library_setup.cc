// Set-up of the OpenSSL and libcurl in the self-contained build, which nobody else uses. Both copy
// the token and the reply into buffers that they would free without wiping.

#include <curl/curl.h>
#include <openssl/crypto.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "base/wiping.h"

namespace env_vault {
namespace {

// Each library keeps the choices of its first caller, and a constructor comes before every route
// to them. If a call here fails, so does every later one.
__attribute__((constructor)) void SetUpBundledLibraries() {
  CRYPTO_set_mem_functions(
      [](size_t size, const char*, int) { return malloc(size); },
      [](void* old, size_t size, const char*, int) { return ReallocateWiping(old, size); },
      [](void* memory, const char*, int) { WipeAndFree(memory); });
  // Any openssl.cnf was written for another OpenSSL, and is the only thing that would load a
  // module. Cleaning up at exit would free what another thread's init may be using.
  constexpr uint64_t kAsGuest = OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT;
  // Filling two tables that TLS does not use is a tenth of init: libcrypto's error texts, and the
  // cipher names of the old API. Verification needs the old digest names, so those stay.
  constexpr uint64_t kLean = OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS | OPENSSL_INIT_NO_ADD_ALL_CIPHERS;
  OPENSSL_init_crypto(kAsGuest | kLean, nullptr);
  curl_global_init_mem(CURL_GLOBAL_DEFAULT, malloc, WipeAndFree, ReallocateWiping, strdup, calloc);
}

}  // namespace
}  // namespace env_vault
