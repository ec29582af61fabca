#include "settings/secret_path.h"

#include <vector>

#include "base/text.h"
#include "settings/values.h"

namespace env_vault {
namespace {

constexpr std::string_view kEscapable = ",@\\";
constexpr int64_t kHighestVersion = INT32_MAX;

size_t FindUnescaped(std::string_view text, char wanted, size_t from = 0) {
  for (size_t i = from; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == wanted) return i;
  }
  return std::string_view::npos;
}

// An @ before a word, as in users/ops@site, is part of the name. Before a number or nothing (an
// unset shell variable) it was meant as a pin, and must not quietly read another secret.
size_t FindPin(std::string_view text) {
  size_t at = FindUnescaped(text, '@');
  for (; at != std::string_view::npos; at = FindUnescaped(text, '@', at + 1)) {
    const std::string_view rest = Trim(text.substr(at + 1), "/ ");
    if (rest.find_first_of("/@") != std::string_view::npos) continue;
    if (rest.empty() || rest.find_first_of("0123456789+-") == 0) break;
  }
  return at;
}

Result<std::string> Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && (++i == text.size() || !Contains(kEscapable, text.substr(i, 1)))) {
      return BadValue("has a backslash that escapes nothing; write \\\\ for a backslash");
    }
    plain += text[i];
  }
  return plain;
}

}  // namespace

Result<std::string> ParseVaultPath(std::string_view text) {
  if (const Result<std::string> line = ParseLine(text); !line.ok()) return line.error();
  const std::vector<std::string_view> segments = Split(text, '/');
  if (segments.empty()) return BadValue("has an empty path");
  for (const std::string_view segment : segments) {
    if (segment == "." || segment == "..") {
      return BadValue("has a \".\" or \"..\" segment; write the path in full");
    }
  }
  return Join(segments, "/");
}

Result<SecretPath> ParseSecretPath(std::string_view text) {
  SecretPath secret;
  const size_t at = FindPin(text);
  if (at != std::string_view::npos) {
    secret.version = ParseDecimal(Trim(text.substr(at + 1), "/")).value_or(0);
    if (secret.version < 1 || secret.version > kHighestVersion) {
      return BadValue(
          "has a pin that is not a version number; write @1 or higher, or \\@ for a plain @");
    }
  }
  const Result<std::string> plain = Unescape(text.substr(0, at));
  if (!plain.ok()) return plain.error();
  Result<std::string> path = ParseVaultPath(*plain);
  if (!path.ok()) return path.error();
  secret.path = std::move(*path);
  return secret;
}

std::string FormatSecretPath(const SecretPath& secret) {
  std::string text;
  for (const char letter : secret.path) {
    if (Contains(kEscapable, {&letter, 1})) text += '\\';
    text += letter;
  }
  return secret.version == 0 ? text : Concat(text, "@", secret.version);
}

bool MentionsPin(std::string_view text) { return FindPin(text) != std::string_view::npos; }

}  // namespace env_vault
