#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/launch.h"
#include "handover/inheritance.h"
#include "load/one_version.h"

namespace env_vault {
namespace {

Error Become(char* const* command, const std::vector<VariableChange>& changes) {
  bool ready = true;
  for (const auto& [name, value] : changes) {
    // setenv would replace only the first of a name that stands twice.
    unsetenv(name.c_str());
    ready = ready && (!value || setenv(name.c_str(), value->c_str(), 1) == 0);
  }
  if (ready) execvp(command[0], command);
  const std::string cause = ErrnoText(errno);
  return {ErrorKind::kSystem, Concat("cannot run ", Quoted(command[0]), ": ", cause)};
}

}  // namespace

Status RunExec(const Job& job, char* const* command) {
  const auto [load, variables, decision] = Foresee(job, Deliverer::kCommand);
  if (!decision.ok()) return load.Failure(decision.error());
  SayWhatStaysOut(*decision, Deliverer::kCommand);
  std::vector<VariableChange> changes = ChangesWithoutPlugin(job.process, *decision);
  // The pins make a plugin in the command read the versions that its environment came from.
  if (std::string pins = PinsOf(*load.snapshot); !pins.empty())
    changes.push_back({kPinnedName, std::move(pins)});
  return Become(command, changes);
}

Status RunExecWithPlugin(const Job& job, char* const* command) {
  const Result<HandOver> hand_over = MakeHandOver(job, {});
  if (!hand_over.ok()) return hand_over.error();
  return Become(command, hand_over->plan.ChangesFrom(job.process));
}

Status RunExecForAnotherJob(char* const* command) {
  const Environment process = CopyProcessEnvironment();
  return Become(command, LaunchPlan{ForAnotherJob(process)}.ChangesFrom(process));
}

}  // namespace env_vault
