#include <set>
#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "settings/name_filter.h"
#include "tools/edit/import/assigned_value.h"
#include "tools/edit/import/section.h"
#include "tools/edit/import/settings_file.h"
#include "tools/edit/import/wrapped_tail.h"

namespace env_vault {
namespace {

std::string_view WhyNoSetting(Scanner scanner) {
  const std::string_view text = scanner.TakeToLineEnd();
  if (text.starts_with('{'))
    return "starts JSON, which allows nothing before it, not even a comment";
  if (text.starts_with("```")) return "is a Markdown code fence; remove it";
  if (Contains(text, "\x1b[")) return "has a terminal's colour codes; save the file without them";
  return "is not NAME=value, with a name of letters, digits and _ that starts with no digit; "
         "nothing is run, so remove the line or make it a # comment";
}

// Files that were joined with `cat` have a byte order mark at the start of each.
void SkipIndent(Scanner& scanner) {
  scanner.Skip(kByteOrderMark);
  scanner.SkipSpace();
}

// bash's `export -p` prints the second form.
bool SkipExport(Scanner& scanner) {
  return scanner.SkipWord("export") || scanner.SkipWord("declare -x");
}

// Takes `set -a`, `set -euo pipefail` and the like, which change no value.
bool SkipShellOptions(Scanner& scanner, bool& exports_all) {
  Scanner ahead = scanner;
  bool would_export = exports_all;
  if (!ahead.SkipWord("set") || !ahead.AtOneOf("-+")) return false;
  while (ahead.AtOneOf("-+")) {
    const bool turns_on = ahead.Take() == '-';
    while (ahead.AtOneOf("aeuvx")) {
      if (ahead.Take() == 'a') would_export = turns_on;
    }
    if (ahead.SkipWord("o")) {
      const std::string_view option = ahead.TakeName();
      if (option.empty()) return false;
      if (option == "allexport") would_export = turns_on;
    }
    if (!ahead.AtWordEnd()) return false;
    ahead.SkipSpace();
  }
  if (!ahead.AtLineEnd() && !ahead.AtOneOf("#")) return false;
  scanner = ahead;
  exports_all = would_export;
  return true;
}

bool IsShellProfile(std::string_view text, std::string_view file_name) {
  for (const std::string_view ending : {".sh", ".bash", ".zsh", "bashrc", "zshrc", "profile"}) {
    if (ToLower(file_name).ends_with(ending)) return true;
  }
  if (text.starts_with("#!")) return true;
  for (Scanner scanner(text); !scanner.AtEnd(); scanner.TakeLineEnd()) {
    SkipIndent(scanner);
    // Looking at this line alone keeps the search linear.
    Scanner line(scanner.TakeToLineEnd());
    bool exports_all = false;
    if (SkipExport(line) || SkipShellOptions(line, exports_all)) return true;
  }
  return false;
}

WipedText WithLineFeeds(std::string_view text) {
  WipedText out;
  for (Scanner scanner(text); !scanner.AtEnd();) {
    out.Append(scanner.TakeToLineEnd());
    if (!scanner.TakeLineEnd().empty()) out.Append('\n');
  }
  return out;
}

class LineFileReader {
 public:
  LineFileReader(std::string_view text, bool shell, Origins& origins)
      : scanner_(text), shell_(shell), origins_(origins) {}

  FileResult<Payload> Read() && {
    while (!scanner_.AtEnd()) {
      SkipIndent(scanner_);
      if (FileStatus status = ReadLine(); !status.ok()) return status.error();
      if (FileStatus status = FinishLine(); !status.ok()) return status.error();
    }
    for (const auto& [name, line] : bare_exports_) {
      if (payload_.Find(name) != nullptr) continue;
      // The word is not shown: it may be the second half of a value.
      return LineError(line,
                       "exports a name that this file gives no value; write NAME=value, with "
                       "quotes around a value that holds a space");
    }
    // A profile that exports nothing is meant to be read under `set -a`.
    for (auto& [name, origin] : origins_)
      origin.is_unexported = !exported_.empty() && !exported_.contains(VariableOf(name));
    return std::move(payload_);
  }

 private:
  struct Assignment {
    std::string name;
    WipedText value;
    size_t line;
  };

  static std::string VariableOf(const std::string& name) { return name.substr(0, name.find('@')); }

  bool AtStatementEnd() const { return scanner_.AtLineEnd() || scanner_.AtOneOf("#"); }

  FileStatus CheckIsNoTail(std::string_view text, size_t line) const {
    if (!IsWrappedTail(text, previous_value_.view())) return FileOk();
    return FileError{
        .problem =
            "looks like the end of a value that base64 has wrapped; join it to the line above",
        .line = line,
        .is_wrapped_tail = true};
  }

  FileStatus ReadLine() {
    const std::string_view line = Trim(Scanner(scanner_).TakeToLineEnd());
    if (FileStatus whole = CheckIsNoTail(line, scanner_.line()); !whole.ok()) return whole;
    if (!scanner_.AtOneOf("[")) return shell_ ? ReadShellLine() : ReadPlainLine();
    FileResult<std::string> section = TakeSection(scanner_);
    RETURN_IF_ERROR(section);
    conditions_ = std::move(*section);
    return FileOk();
  }

  FileStatus ReadShellLine() {
    if (SkipShellOptions(scanner_, exports_all_)) return FileOk();
    const bool exported = SkipExport(scanner_);
    FileStatus status = ReadShellWords(exported);
    for (const Assignment& assignment : on_this_line_) {
      if (exported || exports_all_) exported_.insert(VariableOf(assignment.name));
    }
    return status;
  }

  FileStatus ReadShellWords(bool exported) {
    for (scanner_.SkipSpace(); !AtStatementEnd(); scanner_.SkipSpace()) {
      const size_t line = scanner_.line();
      if (exported && scanner_.AtOneOf("'\"")) {
        if (FileStatus status = ReadQuotedPair(line); !status.ok()) return status;
        continue;
      }
      const std::string_view name = scanner_.TakeName();
      if (!name.empty() && scanner_.Skip("=")) {
        if (FileStatus status = Assign(name, line, TakeShellWord(scanner_)); !status.ok()) {
          return status;
        }
        continue;
      }
      scanner_.SkipSpace();
      if (name.empty() || !exported || scanner_.AtOneOf("=")) return RejectWord(name, line);
      exported_.emplace(name);
      bare_exports_.emplace_back(Concat(name, conditions_), line);
    }
    return FileOk();
  }

  // `export` takes "NAME=value" as one word too.
  FileStatus ReadQuotedPair(size_t line) {
    const FileResult<WipedText> word = TakeShellWord(scanner_);
    RETURN_IF_ERROR(word);
    const std::string_view name = word->view().substr(0, word->view().find('='));
    if (!IsVariableName(name) || name.size() == word->size()) return RejectWord("", line);
    return Assign(name, line, WipedText(word->view().substr(name.size() + 1)));
  }

  FileError RejectWord(std::string_view name, size_t line) const {
    if (!name.empty() && scanner_.AtOneOf("=")) {
      return LineError(line, "has space before =, which a shell does not allow; remove it");
    }
    if (!on_this_line_.empty()) {
      return ShellNeeded(line,
                         "has more after the value, which needs a shell; remove that, or put the "
                         "whole value in quotes, right after the =");
    }
    if (name == "unset") {
      return LineError(line, "unsets a variable, which a secret cannot do; remove the line");
    }
    return LineError(line, WhyNoSetting(scanner_));
  }

  FileStatus ReadPlainLine() {
    if (AtStatementEnd() || scanner_.Skip(";") || scanner_.Skip("//")) return FileOk();
    const size_t line = scanner_.line();
    const std::string_view name = scanner_.TakeName();
    scanner_.SkipSpace();
    if (name.empty() || !scanner_.Skip("=")) return RejectWord(name, line);

    Scanner ahead = scanner_;
    ahead.SkipSpace();
    if (!ahead.AtOneOf("'\"")) return Assign(name, line, TakePlainValue(scanner_));
    scanner_ = ahead;
    if (FileStatus status = Assign(name, line, TakeShellWord(scanner_)); !status.ok())
      return status;
    return ReadShellWords(/*exported=*/false);
  }

  FileStatus Assign(std::string_view name, size_t line, FileResult<WipedText> value) {
    RETURN_IF_ERROR(value);
    const WipedText text = WipedText(name).Append('=').Append(value->view());
    if (FileStatus whole = CheckIsNoTail(text.view(), line); !whole.ok()) return whole;
    previous_value_ = *value;
    on_this_line_.push_back({Concat(name, conditions_), std::move(*value), line});
    return FileOk();
  }

  // A CR within quotes is text if the line ends in LF alone, and else one of the file's line ends.
  FileStatus FinishLine() {
    scanner_.TakeToLineEnd();
    if (!scanner_.AtEnd()) ends_lines_with_cr_ = scanner_.TakeLineEnd() != "\n";
    for (Assignment& assignment : on_this_line_) {
      if (ends_lines_with_cr_) assignment.value = WithLineFeeds(assignment.value.view());
      if (FileStatus status = Add(assignment); !status.ok()) return status;
    }
    on_this_line_.clear();
    return FileOk();
  }

  FileStatus Add(const Assignment& assignment) {
    const auto& [name, value, line] = assignment;
    const auto [first, is_new] = origins_.emplace(name, Origin{line});
    if (is_new) {
      const Status status = payload_.Add(name, value.view());
      return status.ok() ? FileOk() : LineError(line, status.error().message);
    }
    if (payload_.Find(name)->value.view() == value.view()) return FileOk();
    const std::string where = first->second.line == line
                                  ? Concat("line ", line, " gives ")
                                  : Concat("lines ", first->second.line, " and ", line, " give ");
    return FileError{
        .problem = Concat(where, Printable(name),
                          " different values; nccl.conf would take the first and a shell the last, "
                          "so remove one"),
        .line = first->second.line,
        .problem_names_line = true};
  }

  Scanner scanner_;
  bool shell_;
  std::string conditions_;  // From the current section.
  bool ends_lines_with_cr_ = false;
  bool exports_all_ = false;
  std::set<std::string> exported_;
  WipedText previous_value_;
  std::vector<Assignment> on_this_line_;
  std::vector<std::pair<std::string, size_t>> bare_exports_;
  Origins& origins_;
  Payload payload_;
};

}  // namespace

FileResult<Payload> ReadLineFile(std::string_view text, std::string_view file_name,
                                 Origins& origins) {
  return LineFileReader(text, IsShellProfile(text, file_name), origins).Read();
}

}  // namespace env_vault
