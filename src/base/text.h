#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace env_vault {

inline constexpr std::string_view kByteOrderMark = "\ufeff";

// Everything below is ASCII only: the host may have set any locale.
inline constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";
inline constexpr std::string_view kDigits = "0123456789";

inline void AppendTo(std::string& out, std::string_view text) { out += text; }
template <std::integral Number>
void AppendTo(std::string& out, Number number) {
  static_assert(!std::same_as<Number, char>, "it would print as a number");
  out += std::to_string(number);
}

// Joins text and integers.
template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string out;
  (AppendTo(out, parts), ...);
  return out;
}

std::string_view Trim(std::string_view text, std::string_view characters = kWhiteSpace);
std::string ToLower(std::string_view text);
bool Contains(std::string_view text, std::string_view part);
bool HasControlCharacter(std::string_view text);

// Gives a variable of this process as it is now, or empty text. It allocates nothing.
std::string_view ProcessVariable(const char* name);

// Gives what follows the first `marker` in `text`, up to the end of its line.
std::string_view RestOfLineAfter(std::string_view marker, std::string_view text);

// Empty parts are left out.
std::vector<std::string_view> Split(std::string_view text, char separator);

template <typename Strings>
std::string Join(const Strings& parts, std::string_view separator) {
  std::string out;
  std::string_view between;
  for (const auto& part : parts) {
    out.append(between).append(part);
    between = separator;
  }
  return out;
}

// Reads digits, always in base 10. Any other character, or an overflow, gives nothing.
std::optional<int64_t> ParseDecimal(std::string_view text);

// Gives the candidate, of those in capitals, that `name` most likely misspells; or nothing if none
// is close. The case of `name` does not matter.
std::string_view NearestName(std::string_view name,
                             const std::vector<std::string_view>& candidates);

// Continues a sentence about a value that does not fit on a line of `carrier`, which has no
// quoting. Gives nothing if it fits.
std::string WhyNotOnOneLine(std::string_view value, size_t max_bytes, std::string_view carrier);

}  // namespace env_vault
