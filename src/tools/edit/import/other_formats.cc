#include "tools/edit/import/other_formats.h"

#include <algorithm>

#include "base/text.h"
#include "settings/name_filter.h"
#include "tools/edit/import/scanner.h"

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

// Says whether a line is a scheduler's directive, or starts a program of a job.
bool StartsAJob(std::string_view line) {
  std::string words(line);
  std::ranges::replace(words, '\t', ' ');
  for (const std::string_view word : Split(words, ' ')) {
    if (Contains(word, "=") || Contains(" exec time nohup env ", Concat(" ", word, " "))) continue;
    const std::string_view name = word.substr(word.rfind('/') + 1);
    return word.starts_with("./") || name.starts_with("python") ||
           Contains(
               " #SBATCH #PBS #BSUB #FLUX: srun sbatch mpirun mpiexec torchrun deepspeed "
               "accelerate jsrun aprun apptainer singularity ",
               Concat(" ", name, " "));
  }
  return false;
}

}  // namespace

FileError WithWayToEvaluate(FileError rejection, std::string_view text) {
  if (rejection.is_wrapped_tail) return rejection;
  bool needs_shell = rejection.needs_shell;
  std::string_view way;
  for (Scanner scanner(text); !scanner.AtEnd(); scanner.TakeLineEnd()) {
    const std::string_view line = Trim(scanner.TakeToLineEnd());
    const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
    // To evaluate this one would be to start the job.
    if (StartsAJob(line))
      return {"the file is a job script; copy its settings into a file of their own"};
    if (way.empty() && !text.starts_with("#!")) way = WayFor(word, line.substr(word.size()));
    needs_shell = needs_shell || IsShellCommand(word);
  }
  if (way.empty() && needs_shell) way = "a script: source it in a shell, and then run";
  if (!way.empty())
    rejection.problem += Concat("; this looks like ", way, " `nccl-vault import --environment`");
  return rejection;
}

}  // namespace env_vault
