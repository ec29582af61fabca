#pragma once

#include <string>
#include <string_view>

#include "base/wiping.h"

namespace env_vault {

// What is shown in place of a secret value.
inline constexpr const char* kMasked = "********";

inline constexpr size_t kLongestShownName = 31;  // A key in hexadecimal, or a UUID, has more.

// Makes outside text fit for one log line. It is cut after `max_bytes`, and control characters and
// broken UTF-8 are escaped.
std::string Printable(std::string_view text, size_t max_bytes = 255);

// Says whether `text` holds a private key, a Vault token or a JWT, which have a form of their own.
bool HoldsCredential(std::string_view text);

// Makes `text` printable, and puts it in double quotes. It masks a credential.
std::string Quoted(std::string_view text);

// The same for a setting that should name a file. It may be the file's content, in any form, so
// only as much is shown as exists, or as reads like a name.
std::string QuotedPath(std::string_view path);

// Gives `text` as one word for a shell.
WipedText QuotedForShell(std::string_view text);

// Blanks out `secret` in `text`, and any piece of it that is long enough to matter.
std::string Redact(std::string_view text, std::string_view secret);

std::string Hex(std::string_view bytes);

// A thread-safe strerror.
std::string ErrnoText(int error_number);

}  // namespace env_vault
