#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

// Says whether a shell takes `name` as the name of a variable.
bool IsVariableName(std::string_view name);

// A pattern is a name, or a prefix that ends in *.
bool MatchesPattern(std::string_view pattern, std::string_view name);

// A list of patterns. A look-up takes hardly longer in a long one.
class NameFilter {
 public:
  void Add(std::string_view pattern);
  const std::vector<std::string>& patterns() const { return patterns_; }

  // Gives the index of the last pattern that matches.
  std::optional<size_t> LastMatch(std::string_view name) const;
  bool Matches(std::string_view name) const { return LastMatch(name).has_value(); }
  bool ListsInFull(std::string_view name) const { return names_.contains(name); }

 private:
  using Indexes = std::map<std::string, size_t, std::less<>>;

  std::vector<std::string> patterns_;
  Indexes names_;
  std::map<size_t, Indexes> prefixes_;  // By their length.
};

// Reads patterns that commas separate.
Result<NameFilter> ParseNameFilter(std::string_view text);

// NCCL_ENV_VAULT_EXPORT.
struct ExportList {
  NameFilter names;
  bool has_known_names = true;  // False after the word none.
  // Whether plain `env` and `exec` also pass the private NCCL_* and RCCL_* entries.
  bool has_nccl_names = true;
};

Result<ExportList> ParseExportList(std::string_view text);

}  // namespace env_vault
