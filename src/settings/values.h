#pragma once

#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

// Parsers for the kinds of value that settings take. An error continues a sentence that starts
// with the setting's name, and never quotes the text: it may be a token in the wrong variable.
namespace env_vault {

inline Error BadValue(std::string problem) { return {ErrorKind::kSettings, std::move(problem)}; }

Result<bool> ParseBoolean(std::string_view text);

// A whole number, 0 or more.
Result<int64_t> ParseCount(std::string_view text);

// Whole seconds, or Go's form: 1500ms, 1m30s, 1.5h.
Result<Duration> ParseDuration(std::string_view text);

// Unix seconds or RFC 3339.
Result<WallTime> ParseTime(std::string_view text);

// Text that is safe in a header, a URL or a file name.
Result<std::string> ParseLine(std::string_view text);

// A DNS name or an IP address, as it stands in a URL.
Result<std::string> ParseHostName(std::string_view text);

// Any text at all.
inline Result<std::string> ParseText(std::string_view text) { return std::string(text); }

}  // namespace env_vault
