#pragma once

#include "cli/explain/archive.h"

namespace env_vault {

// torchrun restarts all ranks together, but each node counts only the restarts that it caused. So
// this sorts the records of a step that torchrun restarted into runs again, by their times.
Runs AlignRestarts(Runs&& runs);

}  // namespace env_vault
