#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace env_vault {

// An entry that was added, removed or changed. Points into the objects that were compared.
struct Change {
  std::string_view name;
  const Json* before;  // Null for an entry that was added.
  const Json* after;
};

// Compares two secrets' objects, and gives the changes in the order of their names.
std::vector<Change> Compare(const Json& before, const Json& after);

// Without `reveal`, both printers mask each value that is not public.

// Gives lines as `git diff` does, under these two titles. With no changes it gives nothing.
std::string ChangesAsText(const std::vector<Change>& changes, std::string_view before,
                          std::string_view after, bool reveal);

Json ChangesAsJson(const std::vector<Change>& changes, bool reveal);

}  // namespace env_vault
