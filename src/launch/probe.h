#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "job/library.h"
#include "settings/environment.h"

// Trials of real libraries and plugins, each in a child process.
namespace env_vault {

inline constexpr Duration kLongestTrial = std::chrono::seconds(60);

// The error for a library whose trial ended as `how` says.
Error Misbehaved(std::string_view library, const Error& how);

// Loads the library that --nccl names, and does not start it. With no name it is unknown.
Result<JobLibrary> IdentifyLibrary(const std::string& name);

// Opens the library that the host would open for this NCCL_ENV_PLUGIN. Gives its path if it is this
// plugin, and otherwise says whether it is missing, cannot be loaded, or is another.
Result<std::string> ProbePlugin(std::string_view setting, Library library);

// As ProbePlugin, for NCCL_ENV_VAULT_NEXT, which must be another env plugin.
Result<std::string> ProbeNext(std::string_view setting, Library library);

// Gives the path of the env plugin that the host would load but for this one, if there is one.
std::string FindDisplacedPlugin(const Environment& process,
                                const std::vector<Environment>& conf_files, Library library);

// Says whether the host can load the plugin of this `kind`, such as net, that `setting` names.
bool HasPlugin(std::string_view kind, std::string_view setting, Library library);

}  // namespace env_vault
