#pragma once

#include <string_view>

#include "base/text.h"
#include "tools/edit/import/file_error.h"

namespace env_vault {

inline constexpr std::string_view kBlanks = " \t";

inline FileError LineError(size_t line, std::string_view problem) {
  return {std::string(problem), line};
}

inline FileError ShellNeeded(size_t line, std::string_view problem) {
  return {.problem = std::string(problem), .line = line, .needs_shell = true};
}

// Walks through text that holds no NUL, and counts lines however they end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  size_t line() const { return line_; }
  bool AtEnd() const { return rest_.empty(); }
  bool AtLineEnd() const { return AtEnd() || AtOneOf("\r\n"); }
  bool AtOneOf(std::string_view characters) const;
  bool AtWordEnd() const { return AtLineEnd() || AtOneOf(kBlanks); }

  // The scanner must not be at the end.
  char Take();

  // Each of these takes nothing unless it finds what it is named for.
  bool Skip(std::string_view text);
  bool SkipWord(std::string_view word);
  bool SkipContinuation();
  std::string_view TakeLineEnd();
  std::string_view TakeName();

  // Continued lines count as space.
  void SkipSpace();
  std::string_view TakeToLineEnd();

  FileError Reject(std::string_view problem) const { return LineError(line_, problem); }

 private:
  std::string_view TakeBytes(size_t count);

  std::string_view rest_;
  size_t line_ = 1;
};

}  // namespace env_vault
