#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

// The probes try real libraries, each in a child process.
namespace env_vault {

inline constexpr std::string_view kOurPluginName = "ncclEnvVault";

// Opens the library that NCCL would open for this NCCL_ENV_PLUGIN. Gives its path if it is this
// plugin, and otherwise says whether it is missing, cannot be loaded, or is another.
Result<std::string> ProbePlugin(std::string_view setting);

struct NcclProbe {
  Result<std::string> verdict = std::string();  // It gives the version, and the ABI that was used.
  std::set<std::string> names;                  // The library's strings hold these parameter names.
};

// Runs a real NCCL or RCCL as far as its env plugin, which needs no GPU.
//
// `load_timeout` is the plugin's deadline. With none the plugin is kept from Vault: after a load
// that failed, another would only wait again, or repeat a refused login.
NcclProbe ProbeNccl(const std::string& library, std::optional<Duration> load_timeout);

}  // namespace env_vault
