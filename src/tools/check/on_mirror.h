#pragma once

#include <string>
#include <vector>

#include "job/load.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Finds the layers that are stale in the mirror, and a mount that hides its changes for too long.
// `mounts` is a file such as /etc/mtab.
std::vector<Finding> FindInMirror(const LoadResult& load, const char* mounts = "/proc/self/mounts");

}  // namespace env_vault
