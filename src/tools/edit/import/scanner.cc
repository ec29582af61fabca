#include "tools/edit/import/scanner.h"

#include "settings/name_filter.h"

namespace env_vault {
namespace {

// CR CR LF is what a second conversion to Windows' line ends leaves.
size_t LineEndLength(std::string_view text) {
  for (const std::string_view end : {"\r\r\n", "\r\n", "\r", "\n"}) {
    if (text.starts_with(end)) return end.size();
  }
  return 0;
}

}  // namespace

bool Scanner::AtOneOf(std::string_view characters) const {
  return !AtEnd() && characters.find(rest_.front()) != std::string_view::npos;
}

char Scanner::Take() {
  if (LineEndLength(rest_) == 1) ++line_;
  const char byte = rest_.front();
  rest_.remove_prefix(1);
  return byte;
}

std::string_view Scanner::TakeBytes(size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  for (size_t left = taken.size(); left > 0; --left) Take();
  return taken;
}

bool Scanner::Skip(std::string_view text) {
  if (!rest_.starts_with(text)) return false;
  TakeBytes(text.size());
  return true;
}

bool Scanner::SkipWord(std::string_view word) {
  Scanner ahead = *this;
  if (!ahead.Skip(word) || !ahead.AtWordEnd()) return false;
  ahead.SkipSpace();
  *this = ahead;
  return true;
}

bool Scanner::SkipContinuation() {
  if (!rest_.starts_with('\\') || LineEndLength(rest_.substr(1)) == 0) return false;
  Take();
  TakeLineEnd();
  return true;
}

std::string_view Scanner::TakeLineEnd() { return TakeBytes(LineEndLength(rest_)); }

std::string_view Scanner::TakeName() {
  const size_t length = rest_.find_first_of("= \t\r\n");
  return IsVariableName(rest_.substr(0, length)) ? TakeBytes(length) : "";
}

void Scanner::SkipSpace() {
  while (Skip(" ") || Skip("\t") || SkipContinuation()) {
  }
}

std::string_view Scanner::TakeToLineEnd() { return TakeBytes(rest_.find_first_of("\r\n")); }

}  // namespace env_vault
