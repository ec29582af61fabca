#include "launch/probe.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/child.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/env_plugin.h"
#include "settings/parsers.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

// The result has no functions, since they are in the child.
EnvPlugin OpenInChild(std::string_view setting, Library library) {
  const auto open = [&] {
    const EnvPlugin plugin = OpenEnvPlugin(setting, library);
    TellParent("path", plugin.path);
    TellParent("error", plugin.error);
    TellParent("name", plugin.name);
  };
  const Result<std::string> output = RunInChild(open, kLongestTrial);
  if (!output.ok()) return {.error = "it " + output.error().message};
  return {ToldAs("path", *output), ToldAs("error", *output), ToldAs("name", *output)};
}

void TellLibrary(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* get_version = library == nullptr ? nullptr : dlsym(library, "ncclGetVersion");
  if (get_version == nullptr || dlsym(library, "ncclGetUniqueId") == nullptr) {
    return TellParent("error", dlerror());
  }
  int version = 0;
  reinterpret_cast<ncclResult_t (*)(int*)>(get_version)(&version);
  TellParent("path", PathOfLibrary(library));
  TellParent("version", Concat(version));
  if (LibraryOf(library) == Library::kRccl) TellParent("rccl", "yes");
}

}  // namespace

Error Misbehaved(std::string_view library, const Error& how) {
  return BadSetting(
      Concat(Quoted(library), " ", how.message, "; run a job with NCCL_DEBUG=INFO to see where"));
}

Result<JobLibrary> IdentifyLibrary(const std::string& name) {
  if (name.empty()) return JobLibrary();
  const Result<std::string> output = RunInChild([&] { TellLibrary(name); }, kLongestTrial);
  if (!output.ok()) return Misbehaved(name, output.error());
  if (const std::string error = ToldAs("error", *output); !error.empty()) {
    return BadSetting(Concat(Quoted(name), " cannot be loaded as NCCL (", Printable(error, 500),
                             "); give the path of libnccl.so.2 or librccl.so.1"));
  }
  return JobLibrary{ToldAs("rccl", *output).empty() ? Library::kNccl : Library::kRccl,
                    ParseDecimal(ToldAs("version", *output)).value_or(0), ToldAs("path", *output)};
}

Result<std::string> ProbePlugin(std::string_view setting, Library library) {
  const std::string subject = "NCCL_ENV_PLUGIN " + QuotedPlugin(setting);
  if (IsNone(setting)) return BadSetting(subject + " turns it off; set it to vault");
  const EnvPlugin plugin = OpenInChild(setting, library);
  const std::string path = Printable(plugin.path);
  if (plugin.name == kOurPluginName) return path;
  if (!path.empty()) {
    return BadSetting(Concat(
        subject, " loads ", path, ", which is ",
        plugin.name.empty() ? "no env plugin" : "another env plugin, " + Quoted(plugin.name),
        "; name libnccl-env-vault.so, and check that the image or a profile does not replace it"));
  }
  if (!plugin.error.empty()) {
    return BadSetting(Concat(subject, " cannot be loaded (", Printable(plugin.error, 500),
                             "); install what it lacks, or use the self-contained package"));
  }
  if (setting.empty()) return BadSetting("NCCL_ENV_PLUGIN is not set; set it to vault");
  const Library likeliest = library == Library::kRccl ? library : Library::kNccl;
  return BadSetting(
      Concat("the plugin is missing: ", QuotedPlugin(PluginFileNames(setting, likeliest).back()),
             " was not found; set NCCL_ENV_PLUGIN to the absolute path of ",
             "libnccl-env-vault.so, or add its folder to LD_LIBRARY_PATH"));
}

Result<std::string> ProbeNext(std::string_view setting, Library library) {
  const EnvPlugin plugin = OpenInChild(setting, library);
  if (const std::string why = WhyNotNext(setting, plugin); !why.empty()) return BadSetting(why);
  return plugin.path;
}

std::string FindDisplacedPlugin(const Environment& process,
                                const std::vector<Environment>& conf_files, Library library) {
  std::vector<std::string> settings;  // Each overrules those after it.
  if (process.contains(kPluginName)) settings.push_back(process.at(kPluginName));
  for (const Environment& file : conf_files) {
    if (file.contains(kPluginName)) settings.push_back(file.at(kPluginName));
  }
  settings.emplace_back();  // With none of them, the host tries its default name.
  for (const std::string& setting : settings) {
    if (IsNone(setting)) break;
    if (setting == "vault") continue;
    const EnvPlugin plugin = OpenInChild(setting, library);
    const bool meant_ours = plugin.path.empty() && Contains(setting, "-env-vault.");
    if (plugin.name == kOurPluginName || meant_ours) continue;
    // The job may change its folder before it loads the plugin.
    return plugin.name.empty() ? "" : std::filesystem::absolute(plugin.path);
  }
  return "";
}

bool HasPlugin(std::string_view kind, std::string_view setting, Library library) {
  const auto look = [&] {
    for (const std::string& file : PluginFileNames(setting, library, kind)) {
      if (dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return;
    }
    TellParent("missing", "yes");
  };
  const Result<std::string> output = RunInChild(look, kLongestTrial);
  return !output.ok() || ToldAs("missing", *output).empty();
}

}  // namespace env_vault
