// Only for the self-contained build, whose OpenSSL nobody else uses.

#include <openssl/crypto.h>

namespace env_vault {
namespace {

// OpenSSL keeps the choices of its first caller, and a constructor comes before every route to it.
// Any openssl.cnf was written for another OpenSSL, and is the only thing that would load a module.
// Cleaning up at exit would free what another thread's init may be using. If this call fails, so
// does every later one.
__attribute__((constructor)) void StartBundledOpenSsl() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
}

}  // namespace
}  // namespace env_vault
