#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/conf_files.h"
#include "cli/console.h"
#include "load/load.h"

namespace env_vault {

Status RunExec(char* const* command) {
  const Environment environment = EnvironmentWithConfFiles();
  const LoadResult load = Load(environment, SayProgress);
  if (!load.snapshot.ok()) return load.Failure();
  const auto entries = EntriesToPass(Resolve(*load.snapshot, load.settings, environment));
  if (!entries.ok()) return entries.error();

  // The pins make the plugin in the command read the versions that its environment came from.
  std::vector<SecretPath> pins = load.snapshot->Paths();
  std::erase_if(pins, [](const SecretPath& path) { return path.version == 0; });
  bool ready =
      pins.empty() || setenv("NCCL_ENV_VAULT_PINNED", FormatSecretPaths(pins).c_str(), 1) == 0;
  for (const Entry* entry : *entries) {
    ready = ready && setenv(entry->name.c_str(), entry->value.c_str(), 1) == 0;
  }
  if (ready) execvp(command[0], command);
  const std::string cause = ErrnoText(errno);
  return Error{ErrorKind::kSystem, Concat("cannot run ", Quoted(command[0]), ": ", cause)};
}

}  // namespace env_vault
