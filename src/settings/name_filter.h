#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

// Whether a shell takes `name` as the name of a variable.
bool IsVariableName(std::string_view name);

// Names, and prefixes that end in *.
struct NameFilter {
  std::vector<std::string> patterns;

  bool Matches(std::string_view name) const;
};

// Separated by commas.
Result<NameFilter> ParseNameFilter(std::string_view text);

}  // namespace env_vault
