#include "base/printable.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kShortestPiece = 8;

// The C1 controls and the Unicode line separators steer terminals and log readers too.
bool IsControl(std::string_view character) {
  return HasControlCharacter(character) || (character >= "\xc2\x80" && character <= "\xc2\x9f") ||
         character == "\u2028" || character == "\u2029";
}

std::string Escape(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return "\\x" + Hex({&byte, 1});
}

}  // namespace

std::string Printable(std::string_view text, size_t max_bytes) {
  std::string out;
  while (!text.empty()) {
    if (out.size() >= max_bytes) return out + "...";
    const std::string_view character = text.substr(0, Utf8CharacterLength(text));
    const bool plain = !character.empty() && !IsControl(character);
    out += plain ? std::string(character) : Escape(text[0]);
    text.remove_prefix(plain ? character.size() : 1);
  }
  return out;
}

std::string Quoted(std::string_view text) { return Concat("\"", Printable(text), "\""); }

// Within single quotes every byte but the quote itself is plain text.
WipedText QuotedForShell(std::string_view text) {
  WipedText word("'");
  for (const char byte : text) byte == '\'' ? word.Append("'\\''") : word.Append(byte);
  return std::move(word.Append('\''));
}

std::string Redact(std::string_view text, std::string_view secret) {
  const size_t piece = std::min(secret.size(), kShortestPiece);
  std::string out;
  size_t hidden_until = 0;
  bool hiding = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + piece <= text.size() && Contains(secret, text.substr(i, piece))) {
      hidden_until = i + piece;
    }
    if (i >= hidden_until) {
      out += text[i];
    } else if (!hiding) {
      out += "[redacted]";
    }
    hiding = i < hidden_until;
  }
  return out;
}

std::string Hex(std::string_view bytes) {
  constexpr char kHexDigits[] = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex += {kHexDigits[byte >> 4], kHexDigits[byte & 0xf]};
  return hex;
}

std::string ErrnoText(int error_number) {
  char buffer[128];
  return strerror_r(error_number, buffer, sizeof(buffer));
}

}  // namespace env_vault
