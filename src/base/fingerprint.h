#pragma once

#include <string>
#include <string_view>

namespace env_vault {

// Gives 16 hex digits of the SHA-256 of `bytes`. It needs no start-up of OpenSSL, and is safe while
// the process exits.
std::string Fingerprint(std::string_view bytes);

}  // namespace env_vault
