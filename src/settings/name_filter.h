#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

// Says whether a shell takes `name` as the name of a variable.
bool IsVariableName(std::string_view name);

// A pattern is a name, or a prefix that ends in *.
bool MatchesPattern(std::string_view pattern, std::string_view name);

struct NameFilter {
  std::vector<std::string> patterns;

  bool Matches(std::string_view name) const;
};

// Reads patterns that commas separate.
Result<NameFilter> ParseNameFilter(std::string_view text);

// NCCL_ENV_VAULT_EXPORT.
struct ExportList {
  NameFilter names;
  bool has_known_names = true;  // False after the word none.
  // Whether plain `env` and `exec` also pass the private NCCL_* and RCCL_* entries.
  bool has_host_names = true;
};

Result<ExportList> ParseExportList(std::string_view text);

}  // namespace env_vault
