#pragma once

#include <string_view>

// NCCL runs on without a plugin that is missing or replaced, but it stops if its graph file is
// missing. So a launcher names one that does not exist, the guard, and the plugin hides it.
namespace env_vault {

inline constexpr char kGuardName[] = "NCCL_GRAPH_FILE";
inline constexpr char kGuardValue[] = "/nccl-env-vault-was-not-loaded";

// Apptainer's --containall drops every other variable, and the job would run on without the plugin.
inline constexpr char kContainerGuardName[] = "APPTAINERENV_NCCL_GRAPH_FILE";

inline bool IsGuard(std::string_view name, std::string_view value) {
  return name == kGuardName && value == kGuardValue;
}

}  // namespace env_vault
