#pragma once

#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

// Parsers for the kinds of text that settings take. An error continues a sentence that starts with
// the setting's name. It never quotes the text, which may be a token in the wrong variable.
namespace env_vault {

// nccl.conf and Docker's --env-file keep the quotes that a shell would remove.
bool IsInQuotes(std::string_view text);
inline constexpr std::string_view kHasQuotes =
    "has quotes around its value, which count as part of it; remove them";

Result<bool> ParseBoolean(std::string_view text);

// Says whether `text` is the word that turns a plugin or a setting off.
bool IsNone(std::string_view text);

// Reads a whole number, 0 or more.
Result<int64_t> ParseCount(std::string_view text);

// Reads whole seconds, or Go's form: 1500ms, 1m30s, 1.5h.
Result<Duration> ParseDuration(std::string_view text);

// Reads Unix seconds or RFC 3339.
Result<WallTime> ParseTime(std::string_view text);

// Takes text that is safe in a header, a URL or a file name.
Result<std::string> ParseLine(std::string_view text);

// Gives a DNS name or an IP address as it stands in a URL.
Result<std::string> ParseHostName(std::string_view text);

inline Result<std::string> ParseText(std::string_view text) { return std::string(text); }

}  // namespace env_vault
