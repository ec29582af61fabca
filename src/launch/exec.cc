#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/printable.h"
#include "base/text.h"
#include "launch/commands.h"
#include "launch/inheritance.h"
#include "launch/launcher.h"

namespace env_vault {
namespace {

Error Become(char* const* command, const std::vector<VariableChange>& changes) {
  // One setenv for each would take the square of their number.
  Environment variables = CopyProcessEnvironment();
  for (const auto& [name, value] : changes) {
    variables.erase(name);
    if (value) variables[name] = *value;
  }
  std::vector<char*> array;
  for (auto& [name, text] : variables) array.push_back(text.insert(0, name + "=").data());
  array.push_back(nullptr);
  char** const own = std::exchange(environ, array.data());  // execvp looks for PATH there.
  execvp(command[0], command);
  environ = own;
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
