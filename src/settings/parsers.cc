#include "settings/parsers.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// A bound that keeps sums of durations and times far from overflow.
constexpr Duration kLongestDuration = 24h * 365 * 10;

std::string_view TakeFront(std::string_view& text, size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

std::string_view TakeDigits(std::string_view& text) {
  return TakeFront(text, text.find_first_not_of(kDigits));
}

std::optional<Duration> UnitNamed(std::string_view name) {
  constexpr std::pair<std::string_view, Duration> kUnits[] = {
      {"ns", 1ns}, {"us", 1us}, {"\u00b5s", 1us}, {"ms", 1ms},
      {"s", 1s},   {"m", 1min}, {"h", 1h},        {"d", 24h}};
  for (const auto& [known, unit] : kUnits) {
    if (name == known) return unit;
  }
  return std::nullopt;
}

}  // namespace

bool IsInQuotes(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kQuotes[] = {
      {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
  return std::ranges::any_of(kQuotes, [text](const auto& quotes) {
    return text.size() > quotes.first.size() && text.starts_with(quotes.first) &&
           text.ends_with(quotes.second);
  });
}

Result<bool> ParseBoolean(std::string_view text) {
  const std::string word = ToLower(text);
  for (const char* yes : {"1", "true", "t", "yes", "on"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"0", "false", "f", "no", "off"}) {
    if (word == no) return false;
  }
  return BadSetting("is not a boolean; use 1 or 0, true or false, yes or no, on or off");
}

bool IsNone(std::string_view text) { return ToLower(text) == "none"; }

Result<int64_t> ParseCount(std::string_view text) {
  if (const std::optional<int64_t> count = ParseDecimal(text)) return *count;
  return BadSetting("is not a whole number of 0 or more");
}

Result<Duration> ParseDuration(std::string_view text) {
  const bool bare_seconds = text.find_first_not_of(kDigits) == std::string_view::npos;
  Duration total{};
  do {
    const std::string_view whole = TakeDigits(text);
    std::string_view fraction = text.starts_with('.') ? TakeDigits(text = text.substr(1)) : "";
    const std::string_view unit_name = TakeFront(text, text.find_first_of("0123456789."));
    const std::optional<Duration> unit = UnitNamed(bare_seconds ? "s" : unit_name);
    if (!unit || (whole.empty() && fraction.empty())) {
      return BadSetting("is not a duration; use whole seconds (30) or units (1500ms, 1m30s)");
    }
    const int64_t count = whole.empty() ? 0 : ParseDecimal(whole).value_or(INT64_MAX);
    if (count > (kLongestDuration - total) / *unit) return BadSetting("is longer than ten years");
    total = std::min(total + count * *unit + TakeFraction(fraction, *unit), kLongestDuration);
  } while (!text.empty());
  return total;
}

Result<std::string> ParseLine(std::string_view text) {
  if (HasControlCharacter(text))
    return BadSetting("holds a line break or another control character");
  return std::string(text);
}

Result<std::string> ParseHostName(std::string_view text) {
  const std::string name = ToLower(Trim(text, "[]"));
  const bool is_ipv6 = std::count(name.begin(), name.end(), ':') > 1;
  const char* allowed = is_ipv6 ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-_";
  if (name.empty() || name.find_first_not_of(allowed) != std::string::npos) {
    return BadSetting("is not a host name; leave out any scheme and port");
  }
  return is_ipv6 ? Concat("[", name, "]") : name;
}

Result<WallTime> ParseTime(std::string_view text) {
  if (const std::optional<WallTime> time = ParseUnixTime(text)) return *time;
  if (const std::optional<WallTime> time = ParseRfc3339(text)) return *time;
  return BadSetting(
      "is not a time; use Unix seconds (date +%s) or RFC 3339 (2026-01-31T12:00:00Z)");
}

}  // namespace env_vault
