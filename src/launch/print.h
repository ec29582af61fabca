#pragma once

#include <vector>

#include "base/result.h"
#include "base/wiping.h"
#include "launch/plan.h"

// A printer for each format. One that cannot carry a value fails, and prints nothing.
namespace env_vault {

WipedText ForShell(const std::vector<VariableChange>& changes);
Result<WipedText> ForConfFile(const std::vector<VariableChange>& changes);
Result<WipedText> ForTaskProlog(const std::vector<VariableChange>& changes);

// Gives bash arrays: nccl_vault_mounts, with a source, a target and ro or rw for each;
// nccl_vault_names; and nccl_vault_launcher.
WipedText ContainerArrays(const LaunchPlan& plan);

}  // namespace env_vault
