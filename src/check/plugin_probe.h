#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace env_vault {

inline constexpr std::string_view kOurPluginName = "ncclEnvVault";

// Opens the library that NCCL would open for this NCCL_ENV_PLUGIN. Gives its path if it is this
// plugin, and otherwise says whether it is missing, cannot be loaded, or is another.
Result<std::string> ProbePlugin(std::string_view setting);

}  // namespace env_vault
