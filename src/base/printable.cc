#include "base/printable.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {
namespace {

constexpr size_t kShortestPiece = 8;
constexpr std::string_view kNameBytes = "abcdefghijklmnopqrstuvwxyz0123456789_-";

// The C1 controls and the Unicode line separators steer terminals and log readers too.
bool IsControl(std::string_view character) {
  return HasControlCharacter(character) || (character >= "\xc2\x80" && character <= "\xc2\x9f") ||
         character == "\u2028" || character == "\u2029";
}

// Says whether PREFIX.BODY is a token of Vault or OpenBao, or the start of a JWT.
bool IsTokenBody(std::string_view prefix, std::string_view body) {
  if (prefix.starts_with("eyJ")) return body.starts_with("eyJ");
  const bool is_random =
      body.size() >= 20 &&
      body.find_first_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string_view::npos;
  if (prefix == "s") return is_random && body.find_first_of("-_") == std::string_view::npos;
  if (prefix == "b") return is_random && body.starts_with("AAAA");
  return is_random && (prefix == "hvs" || prefix == "hvb" || prefix == "hvr");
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

bool HoldsCredential(std::string_view text) {
  if (Contains(text, "PRIVATE KEY") || Contains(text, "LS0tLS1CRUdJTi"))
    return true;  // PEM, in base64.
  const std::string lower = ToLower(text);
  std::string_view previous;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(lower.find_first_not_of(kNameBytes, start), text.size());
    const std::string_view word = text.substr(start, end - start);
    if (start > 0 && text[start - 1] == '.' && IsTokenBody(previous, word)) return true;
    previous = word;
  }
  return false;
}

std::string Quoted(std::string_view text) {
  return Concat("\"", HoldsCredential(text) ? kMasked : Printable(text), "\"");
}

std::string QuotedPath(std::string_view path) {
  if (HoldsCredential(path)) return Quoted(path);
  const bool has_form = path.find_first_of("/.") != std::string_view::npos;
  for (const std::string_view name : Split(path, '/')) {
    const size_t start = name.data() - path.data();
    const bool reads_like_name =
        has_form && name.size() <= kLongestShownName &&
        name.find_first_not_of(Concat(kNameBytes, ".~ ")) == std::string::npos;
    if (!reads_like_name &&
        access(std::string(path.substr(0, start + name.size())).c_str(), F_OK) != 0)
      return Quoted(Concat(path.substr(0, start), kMasked));
  }
  return Quoted(path);
}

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
