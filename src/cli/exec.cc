#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/job_environment.h"

namespace env_vault {

Status RunExec(const std::vector<std::string>& command) {
  const JobEnvironment environment;
  const Result<Job> job = LoadJob(environment.view());
  if (!job.ok()) return job.error();
  const Result<std::vector<const Entry*>> entries = EntriesToPass(*job, environment.view());
  if (!entries.ok()) return entries.error();

  // The pin makes the plugin in the command read the versions that its environment came from.
  const std::string pins = PinsOf(job->snapshot);
  bool ready = pins.empty() || setenv("NCCL_ENV_VAULT_PINNED", pins.c_str(), 1) == 0;
  for (const Entry* entry : *entries) {
    ready = ready && setenv(entry->name.c_str(), entry->value.c_str(), 1) == 0;
  }
  if (ready) execvp(command.front().c_str(), PointersTo(command).data());
  const std::string cause = ErrnoText(errno);
  return Error{ErrorKind::kSystem, Concat("cannot run ", Quoted(command.front()), ": ", cause)};
}

}  // namespace env_vault
