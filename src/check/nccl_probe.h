#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"

namespace env_vault {

struct NcclProbe {
  Result<std::string> verdict;  // Its version and the ABI through which it used the plugin.
  std::string library_path;     // Empty if it did not load.
};

// Runs a real NCCL or RCCL as far as its env plugin, which needs no GPU.
//
// `load_timeout` is the plugin's deadline. With none the plugin is kept from Vault: after a load
// that failed, another would only wait again, or repeat a refused login.
NcclProbe ProbeNccl(const std::string& library, std::optional<Duration> load_timeout);

}  // namespace env_vault
