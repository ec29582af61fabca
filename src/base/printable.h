#pragma once

#include <string>
#include <string_view>

#include "base/wiping.h"

namespace env_vault {

// This stands in place of a secret value.
inline constexpr const char* kMasked = "********";

// Makes outside text fit for one log line. It is cut after `max_bytes`, and control characters and
// broken UTF-8 are escaped.
std::string Printable(std::string_view text, size_t max_bytes = 255);

// Makes `text` printable, and puts it in double quotes.
std::string Quoted(std::string_view text);

// Gives `text` as one word for a shell.
WipedText QuotedForShell(std::string_view text);

// Blanks out `secret` in `text`, and any piece of it that is long enough to matter.
std::string Redact(std::string_view text, std::string_view secret);

std::string Hex(std::string_view bytes);

// Does what strerror does, but is safe beside other threads.
std::string ErrnoText(int error_number);

}  // namespace env_vault
