#include "base/unicode.h"

#include <cstdint>
#include <optional>

namespace env_vault {
namespace {

constexpr uint32_t kHighSurrogates = 0xd800;
constexpr uint32_t kLowSurrogates = 0xdc00;

bool IsSurrogate(uint32_t code) { return code >= kHighSurrogates && code <= 0xdfff; }

size_t EncodedLength(uint32_t code) {
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  return code < 0x10000 ? 3 : 4;
}

void AppendUtf8(uint32_t code, Secret& out) {
  constexpr uint32_t kLeadMarks[] = {0x00, 0xc0, 0xe0, 0xf0};
  size_t following = EncodedLength(code) - 1;
  out.Append(static_cast<char>(kLeadMarks[following] | code >> (6 * following)));
  while (following-- > 0) out.Append(static_cast<char>(0x80 | (code >> (6 * following) & 0x3f)));
}

// By hand, because iconv loads a module for UTF-16 that slim containers leave out.
std::optional<Secret> DecodeUtf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  const auto take = [&]() -> uint32_t {
    const auto high = static_cast<uint8_t>(bytes[big_endian ? 0 : 1]);
    const auto low = static_cast<uint8_t>(bytes[big_endian ? 1 : 0]);
    bytes.remove_prefix(2);
    return high << 8 | low;
  };
  Secret text;
  while (!bytes.empty()) {
    uint32_t code = take();
    if (IsSurrogate(code)) {
      const uint32_t low = bytes.empty() ? 0 : take();
      if (code >= kLowSurrogates || low < kLowSurrogates || !IsSurrogate(low)) return std::nullopt;
      code = 0x10000 + ((code - kHighSurrogates) << 10) + (low - kLowSurrogates);
    }
    AppendUtf8(code, text);
  }
  return text;
}

}  // namespace

size_t Utf8CharacterLength(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xc0 || lead >= 0xf8) return 0;
  const size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  return EncodedLength(code) == length && code <= 0x10ffff && !IsSurrogate(code) ? length : 0;
}

bool IsValidUtf8(std::string_view text) {
  while (const size_t length = Utf8CharacterLength(text)) text.remove_prefix(length);
  return text.empty();
}

Secret DecodeText(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return Secret(bytes.substr(3));
  std::optional<Secret> text;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    text = DecodeUtf16(bytes.substr(2), bytes[0] == '\xfe');
  }
  return text ? std::move(*text) : Secret(bytes);
}

}  // namespace env_vault
