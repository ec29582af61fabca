#include "tools/check/nccl_probe.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "base/child.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/env_plugin.h"
#include "launch/probe.h"

namespace env_vault {
namespace {

constexpr int kFirstWithEnvPlugins = 22807;

void StartNccl(const std::string& path, bool may_read_vault) {
  // Only its log tells which plugin it took. These come before nccl.conf, which cannot undo them.
  setenv("NCCL_DEBUG", "INFO", 1);
  setenv("NCCL_DEBUG_SUBSYS", "INIT,ENV", 1);
  setenv("NCCL_DEBUG_FILE", "", 1);
  setenv("NCCL_ENV_VAULT_REPORT", "none", 1);  // The probe is no rank of the job.
  if (!may_read_vault) {
    for (const char* address : {"VAULT_ADDR", "VAULT_AGENT_ADDR", "BAO_ADDR", "BAO_AGENT_ADDR"})
      setenv(address, "", 1);
  }
  void* get_id = dlsym(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), "ncclGetUniqueId");
  alignas(8) char id[128];
  if (get_id == nullptr) return;
  const ncclResult_t result = reinterpret_cast<ncclResult_t (*)(char*)>(get_id)(id);
  TellParent("result", Concat(static_cast<int>(result)));
}

// NCCL logs values too, but only after these lines; so only a first match may be quoted.
Result<std::string> Judge(const JobLibrary& library, std::string_view log, bool may_read_vault) {
  const std::string nccl = library.Describe();
  const std::string ours = Concat(kOurPluginName, " ");
  // The line goes on "NAME (v2)".
  const std::string_view used = RestOfLineAfter("ENV/Plugin: Using ", log);
  if (!used.starts_with(ours + "(")) {
    const bool may_lack_loader = used.empty() && library.kind == Library::kRccl;
    return BadSetting(
        Concat(nccl, used.empty() ? " used no env plugin" : " used " + Quoted(used),
               "; correct NCCL_ENV_PLUGIN",
               may_lack_loader ? ", or use `nccl-vault exec` if this build loads none" : ""));
  }
  const std::string prefix = "ENV/Plugin: " + ours;
  if (may_read_vault && !Contains(log, prefix + "loaded ")) {
    return BadSetting(Concat("under ", nccl, " the plugin could not read ",
                             Printable(RestOfLineAfter(prefix + "could not read ", log), 1000)));
  }
  return Concat(nccl, " used the plugin through ABI ",
                Printable(Trim(used.substr(ours.size()), "()")));
}

}  // namespace

Result<NcclRun> ProbeNccl(const JobLibrary& library, std::optional<Duration> load_timeout) {
  if (library.version < kFirstWithEnvPlugins) {
    return BadSetting(library.Describe() +
                      " is too old for env plugins, which came with NCCL 2.28.7; upgrade it, or "
                      "start the job through `nccl-vault exec`");
  }
  const bool may_read_vault = load_timeout.has_value();
  const Result<std::string> log = RunInChild([&] { StartNccl(library.path, may_read_vault); },
                                             kLongestTrial + load_timeout.value_or(Duration()));
  if (!log.ok()) return Misbehaved(library.path, log.error());
  const Result<std::string> summary = Judge(library, *log, may_read_vault);
  RETURN_IF_ERROR(summary);
  const int64_t result = ParseDecimal(ToldAs("result", *log)).value_or(0);
  return NcclRun{
      *summary, result,
      result != 0 && library.kind == Library::kRccl && access("/dev/kfd", R_OK | W_OK) != 0};
}

}  // namespace env_vault
