#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/known_names.h"
#include "settings/environment.h"
#include "settings/settings.h"
#include "table/payload.h"

namespace env_vault {

// A reason to think that an entry will not do what its author meant.
struct Finding {
  std::string_view code;  // Stable: scripts match on it.
  std::string name;
  std::string message;  // Continues a sentence that starts with the name. Never quotes a value.
};

std::vector<Finding> FindProblems(const std::vector<const Entry*>& entries,
                                  const Settings& settings, const Environment& environment,
                                  const KnownNames& known);

}  // namespace env_vault
