#pragma once

#include <string>
#include <vector>

#include "job/load.h"
#include "secret/resolve.h"

namespace env_vault {

struct Decision : Resolution {
  std::vector<std::string> warnings;
};

// Resolves what `load` read, and fails if the job must not run with that. The result points into
// both arguments. An error has no word of the paths.
Result<Decision> Decide(const LoadResult& load, const Variables& variables, Deliverer deliverer);

// Asks for the facts that the node cannot name, and that may decide `names`.
std::string NeedsHardware(const Node& node, const std::set<std::string>& names);

}  // namespace env_vault
