#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/resolve.h"

namespace env_vault {

// A finding is a reason to think that an entry or a setting will not do what its author meant.
struct Finding {
  std::string_view code;  // It never changes, since scripts match on it.
  std::string name;
  std::string message;  // It continues a sentence that starts with the name, and quotes no value.
};

// `library_names` are parameters of a given library, which may be newer than our table.
std::vector<Finding> FindProblems(const std::vector<Answer>& answers, const Settings& settings,
                                  const std::set<std::string>& library_names);

// `displaced` is the path of an env plugin that the job goes without because of ours, if any.
std::vector<Finding> FindSetupProblems(const Settings& settings, const std::string& displaced);

}  // namespace env_vault
