#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "host/library.h"
#include "settings/environment.h"

// Trials of real plugins, each in a child process.
namespace env_vault {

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
