#pragma once

#include <string_view>

#include "base/wiping.h"

namespace env_vault {

// Gives the length of the UTF-8 character that `text` starts with, or 0 if that is ill-formed.
size_t Utf8CharacterLength(std::string_view text);

bool IsValidUtf8(std::string_view text);

// Turns a text file's bytes into UTF-8 without a byte order mark. Bytes that do not decode, or that
// hold a NUL, are returned as they are.
WipedText DecodeText(std::string_view bytes);

}  // namespace env_vault
