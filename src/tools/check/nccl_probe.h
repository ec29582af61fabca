#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "job/library.h"

// Trials of a real NCCL or RCCL, in a child process.
namespace env_vault {

struct NcclRun {
  std::string summary;      // The library's version, and the ABI that was used.
  int64_t result = 0;       // What ncclGetUniqueId returned.
  bool lacked_gpu = false;  // RCCL stopped after the plugin, as it must on a node with no GPU.
};

// Runs the library as far as its env plugin, which needs no GPU.
//
// `load_timeout` is the plugin's deadline. With none the plugin is kept from Vault: after a load
// that failed, another would only wait again, or repeat a refused login.
Result<NcclRun> ProbeNccl(const JobLibrary& library, std::optional<Duration> load_timeout);

}  // namespace env_vault
