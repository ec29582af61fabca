#include <dlfcn.h>

#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "cli/check/child.h"
#include "cli/check/probes.h"
#include "nccl/env_v1.h"

namespace env_vault {
namespace {

constexpr auto kLongestOpen = std::chrono::seconds(30);

// NCCL tries them in this order.
std::vector<std::string> CandidatesFor(std::string_view setting) {
  if (setting.empty()) return {"libnccl-env.so"};
  if (Contains(setting, "/") || (setting.starts_with("lib") && setting.ends_with(".so"))) {
    return {std::string(setting)};
  }
  return {std::string(setting), Concat("libnccl-env-", setting, ".so")};
}

void OpenFirst(const std::vector<std::string>& candidates) {
  for (const std::string& candidate : candidates) {
    void* library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      // A missing dependency gives the same error, but under that library's name.
      const std::string error = dlerror();
      if (!error.starts_with(candidate + ": ") || !Contains(error, "No such file")) {
        ReportFromChild("error", error);
      }
      continue;
    }
    ReportFromChild("path", PathOfLibrary(library));
    for (const char* symbol : {"ncclEnvPlugin_v2", "ncclEnvPlugin_v1"}) {
      // The name is the first member of every version.
      const auto* plugin = static_cast<const ncclEnv_v1_t*>(dlsym(library, symbol));
      if (plugin != nullptr && plugin->name != nullptr) ReportFromChild("name", plugin->name);
    }
    return;
  }
}

}  // namespace

Result<std::string> ProbePlugin(std::string_view setting) {
  const std::string subject = "NCCL_ENV_PLUGIN " + Quoted(setting);
  if (ToLower(setting) == "none") return BadSetting(subject + " turns it off; set it to vault");
  const std::vector<std::string> candidates = CandidatesFor(setting);
  const Result<std::string> output = RunInChild([&] { OpenFirst(candidates); }, kLongestOpen);
  if (!output.ok()) {
    return BadSetting(
        Concat(subject, " cannot be loaded: it ", output.error().message, "; reinstall it"));
  }

  const std::string path = Printable(ReportedAs("path", *output));
  const std::string name = ReportedAs("name", *output);
  const std::string error = ReportedAs("error", *output);
  if (name == kOurPluginName) return path;
  if (!path.empty()) {
    return BadSetting(Concat(
        subject, " loads ", path, ", which is ",
        name.empty() ? "no env plugin" : "another env plugin, " + Quoted(name),
        "; name libnccl-env-vault.so, and check that the image or a profile does not replace it"));
  }
  if (!error.empty()) {
    return BadSetting(Concat(subject, " cannot be loaded (", Printable(error, 500),
                             "); install what it lacks, or use the self-contained package"));
  }
  if (setting.empty()) return BadSetting("NCCL_ENV_PLUGIN is not set; set it to vault");
  return BadSetting(Concat("the plugin is missing: ", Quoted(candidates.back()),
                           " was not found; set NCCL_ENV_PLUGIN to the absolute path of ",
                           "libnccl-env-vault.so, or add its folder to LD_LIBRARY_PATH"));
}

}  // namespace env_vault
