#pragma once

#include <string>
#include <string_view>

namespace env_vault {

// Outside text made fit for one log line: cut after `max_bytes`, with control characters and
// broken UTF-8 escaped.
std::string Printable(std::string_view text, size_t max_bytes = 255);

// Printable, in double quotes.
std::string Quoted(std::string_view text);

// `text` with `secret` blanked out, and so is any piece of it long enough to matter.
std::string Redact(std::string_view text, std::string_view secret);

std::string Hex(std::string_view bytes);

// strerror, but safe beside other threads.
std::string ErrnoText(int error_number);

}  // namespace env_vault
