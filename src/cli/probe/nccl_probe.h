#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "host/library.h"

// These try a real NCCL or RCCL, in a child process.
namespace env_vault {

struct HostLibrary {
  Library kind = Library::kUnknown;
  int64_t version = 0;  // This is ncclGetVersion's code, as 23203.
  std::string path;

  std::string VersionText() const;
};

// Loads the library that --nccl names, and does not start it.
Result<HostLibrary> IdentifyLibrary(const std::string& name);

// Gives the parameter names that the library's strings hold.
std::set<std::string> ParameterNamesIn(const HostLibrary& library);

// Runs the library as far as its env plugin, which needs no GPU. Gives its version, and the ABI
// that was used.
//
// `load_timeout` is the plugin's deadline. With none the plugin is kept from Vault: after a load
// that failed, another would only wait again, or repeat a refused login.
Result<std::string> ProbeNccl(const HostLibrary& library, std::optional<Duration> load_timeout);

}  // namespace env_vault
