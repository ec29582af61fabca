#pragma once

#include <string_view>

#include "base/secret.h"

namespace env_vault {

// The length of the well-formed UTF-8 character that `text` starts with, else 0.
size_t Utf8CharacterLength(std::string_view text);

bool IsValidUtf8(std::string_view text);

// A text file's bytes without what editors add: a byte order mark is dropped, and UTF-16 becomes
// UTF-8. Anything else, broken UTF-16 included, is returned as it is.
Secret DecodeText(std::string_view bytes);

}  // namespace env_vault
