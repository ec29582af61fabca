#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace env_vault {
namespace {

// An edit adds, drops or replaces a letter, or swaps two. Few are allowed, so trying each is fast.
bool IsWithin(size_t edits, std::string_view from, std::string_view to) {
  if (from.size() < to.size()) std::swap(from, to);
  if (from.size() - to.size() > edits) return false;
  const size_t same = std::mismatch(to.begin(), to.end(), from.begin()).first - to.begin();
  if (same == to.size()) return true;
  if (edits-- == 0) return false;
  const auto skip = [&](size_t in_from, size_t in_to) {
    return IsWithin(edits, from.substr(same + in_from), to.substr(same + in_to));
  };
  const bool swapped =
      same + 1 < to.size() && from[same] == to[same + 1] && from[same + 1] == to[same];
  return skip(1, 1) || skip(1, 0) || skip(0, 1) || (swapped && skip(2, 2));
}

}  // namespace

std::string_view Trim(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool HasControlCharacter(std::string_view text) {
  return std::any_of(text.begin(), text.end(),
                     [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; });
}

std::string_view ProcessVariable(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? "" : value;
}

std::string_view RestOfLineAfter(std::string_view marker, std::string_view text) {
  const size_t start = text.find(marker);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + marker.size());
  return text.substr(0, text.find('\n'));
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::optional<int64_t> ParseDecimal(std::string_view text) {
  int64_t number = 0;
  if (text.find_first_not_of(kDigits) != std::string_view::npos ||
      std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

std::string_view NearestName(std::string_view name,
                             const std::vector<std::string_view>& candidates) {
  std::string upper(name);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  for (size_t edits = 0; edits <= (name.size() > 10 ? 2U : 1U); ++edits) {
    for (const std::string_view candidate : candidates) {
      if (IsWithin(edits, upper, candidate)) return candidate;
    }
  }
  return "";
}

std::string WhyNotOnOneLine(std::string_view value, size_t max_bytes, std::string_view carrier) {
  const bool breaks = value.find_first_of("\r\n") != std::string_view::npos;
  if (!breaks && value.size() <= max_bytes) return "";
  return Concat(breaks ? "holds a line break" : Concat("is over ", max_bytes, " bytes"), ", which ",
                carrier, " cannot carry");
}

}  // namespace env_vault
