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

}  // namespace env_vault
