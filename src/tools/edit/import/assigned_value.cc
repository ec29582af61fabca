#include "tools/edit/import/assigned_value.h"

#include <algorithm>

#include "settings/name_filter.h"

namespace env_vault {
namespace {

constexpr std::string_view kNeedsShell =
    "needs a shell to expand it; write the value out, or put it in single quotes if it is meant "
    "as text";

// Pasting from a web page or a word processor brings these: no-break and zero-width spaces, a byte
// order mark, and typographic quotes.
constexpr std::string_view kPastedCharacters[] = {"\u00a0", "\u202f", "\u200b", "\ufeff", "\u2018",
                                                  "\u2019", "\u201c", "\u201d", "\u201e"};

FileStatus CheckUnquotedCharacter(const Scanner& scanner) {
  if (scanner.AtOneOf("$`")) return ShellNeeded(scanner.line(), kNeedsShell);
  const std::string_view rest = scanner.rest();
  const bool control = !scanner.AtOneOf(kBlanks) && HasControlCharacter(rest.substr(0, 1));
  if (control || std::ranges::any_of(kPastedCharacters, [rest](std::string_view character) {
        return rest.starts_with(character);
      })) {
    return scanner.Reject(
        "has an invisible character or a typographic quote; retype it, or put the value in "
        "single quotes");
  }
  return FileOk();
}

FileError OpenQuote(size_t line) {
  return LineError(line, "opens a quote that is never closed; close it");
}

FileStatus TakeSingleQuoted(Scanner& scanner, WipedText& value) {
  const size_t line = scanner.line();
  while (!scanner.Skip("'")) {
    if (scanner.AtEnd()) return OpenQuote(line);
    value.Append(scanner.Take());
  }
  return FileOk();
}

FileStatus TakeDoubleQuoted(Scanner& scanner, WipedText& value) {
  const size_t line = scanner.line();
  while (!scanner.Skip("\"")) {
    if (scanner.AtEnd()) return OpenQuote(line);
    if (scanner.AtOneOf("$`")) return ShellNeeded(scanner.line(), kNeedsShell);
    if (scanner.SkipContinuation()) continue;
    if (!scanner.Skip("\\")) {
      value.Append(scanner.Take());
    } else if (scanner.AtOneOf("nrt")) {
      return scanner.Reject(
          "has \\n, \\r or \\t in double quotes, which .env readers decode and a shell does not; "
          "use single quotes, with the very characters that are meant");
    } else {
      value.Append(scanner.AtOneOf("$`\"\\") ? scanner.Take() : '\\');
    }
  }
  return FileOk();
}

FileStatus TakeWordPart(Scanner& scanner, WipedText& value) {
  if (scanner.Skip("'")) return TakeSingleQuoted(scanner, value);
  if (scanner.Skip("\"")) return TakeDoubleQuoted(scanner, value);
  if (scanner.Skip("\\")) {
    if (scanner.AtEnd() || scanner.AtOneOf(kBlanks)) {
      // Space after the backslash of a continued line cannot be seen in an editor.
      Scanner ahead = scanner;
      if (Trim(ahead.TakeToLineEnd()).empty()) {
        return scanner.Reject("ends in a backslash that continues nothing; remove it");
      }
    }
  } else if (scanner.AtOneOf(";|&<>(){")) {  // bash expands braces in the arguments of `export`.
    return ShellNeeded(
        scanner.line(),
        "needs a shell, for an unquoted ; | & < > ( ) or {; put the value in single quotes, and "
        "each setting on its own line");
  } else if (FileStatus status = CheckUnquotedCharacter(scanner); !status.ok()) {
    return status;
  }
  value.Append(scanner.Take());
  return FileOk();
}

bool HasSecondAssignment(std::string_view value) {
  for (size_t end = value.find('='); end != std::string_view::npos; end = value.find('=')) {
    std::string_view before = value.substr(0, end);
    before = before.substr(0, before.find_last_not_of(kBlanks) + 1);
    const size_t gap = before.find_last_of(" \t;");
    if (gap != std::string_view::npos && IsVariableName(before.substr(gap + 1))) return true;
    value.remove_prefix(end + 1);
  }
  return false;
}

bool HasShellOperator(std::string_view value) {
  if (value.starts_with('(') || value.ends_with(';')) return true;
  Scanner scanner(value);
  while (!scanner.AtEnd()) {
    const char byte = scanner.Take();
    if (byte == ';' && Trim(scanner.rest()).starts_with("export ")) return true;
    const bool blank = byte == ' ' || byte == '\t';
    if (blank && (scanner.AtOneOf(";|&<>") || scanner.rest().starts_with("//"))) return true;
  }
  return false;
}

FileResult<WipedText> CheckPlainValue(std::string_view written, size_t line) {
  const std::string_view value = Trim(written);
  if (value.starts_with('~') || Contains(value, ":~")) return ShellNeeded(line, kNeedsShell);
  if (HasSecondAssignment(written)) {
    return LineError(line,
                     "is one setting in nccl.conf and several in a shell; give each its own line, "
                     "or put the value in single quotes");
  }
  if (value.find_first_of("'\"\\") != std::string_view::npos || HasShellOperator(value)) {
    return LineError(line,
                     "has a quote, backslash or operator that is text in nccl.conf but not in a "
                     "shell; remove it, or quote the whole value");
  }
  return WipedText(value);
}

}  // namespace

FileResult<WipedText> TakeShellWord(Scanner& scanner) {
  WipedText value;
  bool tilde_expands = true;
  while (!scanner.AtWordEnd()) {
    if (scanner.SkipContinuation()) continue;
    if (tilde_expands && scanner.AtOneOf("~")) return ShellNeeded(scanner.line(), kNeedsShell);
    tilde_expands = scanner.AtOneOf(":");
    if (FileStatus status = TakeWordPart(scanner, value); !status.ok()) return status.error();
  }
  return value;
}

FileResult<WipedText> TakePlainValue(Scanner& scanner) {
  const size_t line = scanner.line();
  WipedText value;
  bool started = false;
  bool after_blank = false;
  while (!scanner.AtLineEnd() && !(after_blank && scanner.AtOneOf("#"))) {
    if (scanner.SkipContinuation()) {
      if (scanner.AtOneOf(kBlanks) && started) {
        return scanner.Reject(
            "continues a value but is indented; remove the indent, or join the lines");
      }
      continue;
    }
    if (FileStatus status = CheckUnquotedCharacter(scanner); !status.ok()) return status.error();
    after_blank = scanner.AtOneOf(kBlanks);
    started = started || !after_blank;
    value.Append(scanner.Take());
  }
  return CheckPlainValue(value.view(), line);
}

}  // namespace env_vault
