#pragma once

#include <string>
#include <vector>

#include "load/load.h"
#include "resolve/resolve.h"

namespace env_vault {

struct Decision : Resolution {
  std::vector<std::string> warnings;
};

// Resolves what `load` read, and fails if the job must not run with that. The result points into
// both arguments. An error has no word of the paths.
Result<Decision> Decide(const LoadResult& load, const Variables& variables, Deliverer deliverer);

// The node's name as conditions see it.
std::string HostOfJob(const Settings& settings);

}  // namespace env_vault
