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
// both arguments. An error has no word of the paths. `ask_next` is the NEXT plugin's getEnv.
Result<Decision> Decide(const LoadResult& load, const Variables& variables, Deliverer deliverer,
                        const char* (*ask_next)(const char* name) = nullptr);

// Asks for the facts that the node cannot name, and that may decide `names`.
std::string NeedsHardware(const Node& node, const std::set<std::string>& names);

// The node's name as conditions see it.
std::string HostOfJob(const Settings& settings);

}  // namespace env_vault
