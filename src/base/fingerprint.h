#pragma once

#include <string>
#include <string_view>

#include "base/wiping.h"

// These need no start-up of OpenSSL, which takes milliseconds, and are safe while the process
// exits.
namespace env_vault {

WipedText Sha256(std::string_view bytes);

// Gives 16 hex digits of that.
std::string Fingerprint(std::string_view bytes);

std::string RandomBytes(size_t count);

}  // namespace env_vault
