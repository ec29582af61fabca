#pragma once

#include "base/result.h"
#include "tools/explain/verdict.h"

namespace env_vault {

// Prints the run's public tuning values as a file for --file, and names those that it leaves out.
Status PrintReplay(const Verdict& run);

}  // namespace env_vault
