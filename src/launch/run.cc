// `env` and `exec`.

#include <unistd.h>

#include <cerrno>

#include "base/printable.h"
#include "base/text.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/mpi.h"
#include "launch/print.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

// As in a shell.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

using Changes = std::vector<VariableChange>;

Result<Changes> ChangesOfLauncher(const Job& job, const Launcher& launcher, bool starts_anew,
                                  const std::optional<Layer>& file) {
  Environment reading;
  if (file) {
    const std::string_view stage = TextOf(job.environment, kStageName);
    if (!stage.empty() && !IsNone(stage))
      return BadSetting(
          Concat("--file takes the place of this pod's secret only with ", kStageName, "=none"));
    reading[kFileName] = file->name;
    Environment inherited = job.process;
    UnpackCarrier(inherited);
    starts_anew |= TextOf(inherited, kFileName) != file->name;
  }
  const Result<Launched> launched = Launch(Inherit(job, starts_anew), launcher, reading,
                                           file ? std::optional(file->payload) : std::nullopt);
  RETURN_IF_ERROR(launched);
  return launched->plan.ChangesFrom(job.process);
}

Result<Changes> ChangesOfEntries(const Job& job, const Outlook& outlook) {
  if (!outlook.decision.ok()) return outlook.load.Failure(outlook.decision.error());
  SayWhatStaysOut(*outlook.decision, Deliverer::kCommand);
  return ChangesWithoutPlugin(job.process, *outlook.decision);
}

// A shell that was started below the hand-over has not asked for it, and keeps its version.
bool HasShellAskedBefore(const Environment& process) {
  const NodeNote above = FindHandOver(process).node;
  if (!above.is_shell) return false;
  const Result<Environment> at_start = EnvironmentAtStart(getppid());
  return !at_start.ok() || FindHandOver(*at_start).node.id != above.id;
}

[[noreturn]] void Become(char* const* command, const Changes& changes) {
  // One setenv for each would take the square of their number.
  Environment variables = CopyProcessEnvironment();
  for (const auto& [name, value] : changes) {
    variables.erase(name);
    if (value) variables[name] = *value;
  }
  std::vector<char*> array;
  for (auto& [name, text] : variables) array.push_back(text.insert(0, name + "=").data());
  array.push_back(nullptr);
  environ = array.data();  // execvp looks for PATH there.
  execvp(command[0], command);
  const int error = errno;
  std::string cause = ErrnoText(error);
  if (error == E2BIG) {
    const auto& [name, text] =
        *std::ranges::max_element(variables, {}, [](auto& one) { return one.second.size(); });
    cause +=
        Concat("; the largest variable is ", Printable(name), ", with ", text.size(), " bytes");
  }
  Say(Concat("cannot run ", Quoted(command[0]), ": ", cause));
  _exit(error == ENOENT ? kNotFound : kCannotRun);
}

}  // namespace

Status RunEnv(const Job& job, bool with_plugin, const std::optional<Layer>& file) {
  const Result<Changes> changes =
      with_plugin ? ChangesOfLauncher(job, kShell, HasShellAskedBefore(job.process), file)
                  : ChangesOfEntries(job, Foresee(job, Deliverer::kCommand));
  return changes.ok() ? Print(ForShell(*changes).view()) : changes.error();
}

Status RunEnvForConfFile(const Job& job) {
  // A conf file may be our own output of last time, so it must not win over the secret.
  const Job without_files{job.process, job.library, job.process};
  const Result<Changes> changes = ChangesOfEntries(
      job, Foresee(without_files, Deliverer::kCommand, Load(job, {.listener = SayProgress})));
  const Result<WipedText> text = changes.ok() ? ForConfFile(*changes) : changes.error();
  return text.ok() ? Print(text->view()) : text.error();
}

Status RunExec(const Job& job, char* const* command) {
  const Outlook outlook = Foresee(job, Deliverer::kCommand);
  Result<Changes> changes = ChangesOfEntries(job, outlook);
  RETURN_IF_ERROR(changes);
  // The pins make a plugin in the command read the versions that its environment came from.
  if (!outlook.load.Pins().empty()) changes->push_back({kPinnedName, outlook.load.Pins()});
  Become(command, *changes);
}

Status RunExecWithPlugin(const Job& job, char* const* command, const std::optional<Layer>& file) {
  const Result<Changes> changes = ChangesOfLauncher(job, kExec, false, file);
  RETURN_IF_ERROR(changes);
  Become(command, *changes);
}

Status RunExecForAnotherJob(const Job& job, char* const* command) {
  Become(command, LaunchPlan{ForAnotherJob(job.process)}.ChangesFrom(job.process));
}

}  // namespace env_vault
