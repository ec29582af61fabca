#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/probe/plugin_probe.h"
#include "host/guard.h"
#include "load/load.h"

namespace env_vault {
namespace {

constexpr char kNextName[] = "NCCL_ENV_VAULT_NEXT";
constexpr char kExportName[] = "NCCL_ENV_VAULT_EXPORT";

Error Become(char* const* command, const Environment& changes) {
  bool ready = true;
  for (const auto& [name, value] : changes)
    ready = ready && setenv(name.c_str(), value.c_str(), 1) == 0;
  if (ready) execvp(command[0], command);
  const std::string cause = ErrnoText(errno);
  return {ErrorKind::kSystem, Concat("cannot run ", Quoted(command[0]), ": ", cause)};
}

Error BecomeWithEntries(char* const* command, const Snapshot& snapshot,
                        const Resolution& resolution, Environment changes) {
  const auto answers = AnswersToPass(resolution);
  if (!answers.ok()) return answers.error();
  for (const Answer* answer : *answers) {
    unsetenv(answer->name.c_str());
    if (answer->served) changes[answer->name] = *answer->served;
  }
  // The pins make the plugin in the command read the versions that its environment came from.
  std::vector<SecretPath> pins = snapshot.Paths();
  std::erase_if(pins, [](const SecretPath& path) { return path.version == 0; });
  if (!pins.empty()) changes["NCCL_ENV_VAULT_PINNED"] = FormatSecretPaths(pins);
  return Become(command, changes);
}

void LiftGuard() {
  const char* graph = getenv(kGuardName);
  if (graph != nullptr && IsGuard(kGuardName, graph)) unsetenv(kGuardName);
}

Result<std::string> InstalledPlugin() {
  const std::filesystem::path bin = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::string plugin =
      (bin / ENV_VAULT_BIN_TO_LIB / "libnccl-env-vault.so").lexically_normal();
  if (access(plugin.c_str(), R_OK) == 0) return plugin;
  const std::string cause = ErrnoText(errno);
  return BadSetting(Concat("cannot use the plugin ", Quoted(plugin), ": ", cause,
                           "; install it under the same prefix as this command"));
}

// Gives the variables that put `plugin` in charge.
Environment PluginSettings(const Job& job, const std::string& plugin) {
  const auto value_of = [&](const char* name) {
    return Trim(FindVariable(job.environment, name).value_or(""));
  };
  Environment settings = {{"NCCL_ENV_PLUGIN", plugin}, {"NCCL_ENV_VAULT_REQUIRED", "1"}};
  if (value_of(kExportName).empty()) settings[kExportName] = "auto";
  if (value_of(kNextName).empty()) {
    const std::string displaced = FindDisplacedPlugin(job.plugin_settings, job.library.kind);
    if (!displaced.empty()) settings[kNextName] = displaced;
  }
  if (const std::string_view graph = value_of(kGuardName);
      graph.empty() || IsGuard(kGuardName, graph)) {
    settings[kGuardName] = kGuardValue;
  } else {
    SayProgress(
        "NCCL_GRAPH_FILE is set, so a rank that loses the plugin would run on; move it into the "
        "secret",
        true);
  }
  return settings;
}

}  // namespace

Status RunExec(const Job& job, char* const* command) {
  const LoadResult load = Load(job.environment, SayProgress);
  const Result<Resolution> resolution = ResolveJob(job, load);
  if (!resolution.ok()) return load.Failure(resolution.error());
  LiftGuard();
  return BecomeWithEntries(command, *load.snapshot, *resolution, {});
}

Status RunExecWithPlugin(Job job, char* const* command) {
  if (ToLower(FindVariable(job.environment, "NCCL_ENV_PLUGIN").value_or("")) == "none") {
    LiftGuard();
    return Become(command, {});
  }
  const Result<std::string> plugin = InstalledPlugin();
  if (!plugin.ok()) return plugin.error();
  const Environment changes = PluginSettings(job, *plugin);
  for (const auto& [name, value] : changes) job.environment[name] = value;
  const LoadResult load = Load(job.environment, SayProgress);
  Result<Resolution> resolution = ResolveJob(job, load);
  if (!resolution.ok()) return load.Failure(resolution.error());

  // The plugin delivers the rest, which so stay out of the environment.
  const auto is_left_to_plugin = [](const Answer& answer) {
    const bool is_left_out = answer.by_command == Export::kSetting ||
                             (answer.by_command == Export::kNotListed &&
                              answer.reader != Reader::kUnknown && !answer.reaches_reader);
    return !ReadsBeforePlugins(answer.reader) && !is_left_out;
  };
  std::erase_if(resolution->answers, is_left_to_plugin);
  std::erase_if(resolution->by_version, is_left_to_plugin);
  return BecomeWithEntries(command, *load.snapshot, *resolution, changes);
}

}  // namespace env_vault
