#include "cli/import/other_formats.h"

#include "base/text.h"
#include "cli/import/scanner.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

// Says what a line that starts with `word` is a sign of, and what evaluates that.
std::string_view WayFor(std::string_view word, std::string_view rest) {
  if (word == "FROM" || word == "ENV")
    return "a Dockerfile: build it, and in a container of that image run";
  if (word.starts_with("#%Module") || word == "setenv" || word.starts_with("setenv("))
    return "a module file: load it, and then run";
  const bool is_key = word.ends_with(':') && IsVariableName(word.substr(0, word.size() - 1));
  if (is_key || word == "---" || (word == "-" && !rest.empty()))
    return "YAML: start the container or job that it describes, and there run";
  return "";
}

bool IsShellCommand(std::string_view word) {
  return word.starts_with("#!") ||
         Contains(" export if for case source . module ml unset eval ", Concat(" ", word, " "));
}

}  // namespace

FileError WithWayToEvaluate(FileError rejection, std::string_view text) {
  bool needs_shell = rejection.needs_shell;
  std::string_view way;
  for (Scanner scanner(text); !scanner.AtEnd() && way.empty(); scanner.TakeLineEnd()) {
    const std::string_view line = Trim(scanner.TakeToLineEnd());
    const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
    way = WayFor(word, line.substr(word.size()));
    needs_shell = needs_shell || IsShellCommand(word);
  }
  if (way.empty() && needs_shell) way = "a script: source it in a shell, and then run";
  if (!way.empty())
    rejection.problem += Concat("; this looks like ", way, " `nccl-vault import --environment`");
  return rejection;
}

}  // namespace env_vault
