#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "secret/condition.h"
#include "tools/edit/lint/host_names.h"

// `lint` sees no fleet, so it makes up nodes that one could have.
namespace env_vault {

// The values that real nodes are known to have, for a GPU or an architecture.
std::span<const std::string_view> KnownValuesOf(Fact fact);

// All searches of one object share a bounded amount of work, after which they find nothing.
class NodeSearch {
 public:
  using Conditions = std::vector<Condition>;

  // Gives a node on which all of both lists hold, and which `is_wanted`. That may call Applies.
  std::optional<Facts> Find(const Conditions& one, const Conditions& other,
                            const std::function<bool(const Facts&)>& is_wanted);

  bool Applies(const Conditions& conditions, const Facts& node);

 private:
  std::vector<std::string> HostsFor(const Conditions& one, const Conditions& other);
  std::vector<std::string> ValuesFor(Fact fact, const Conditions& one, const Conditions& other);

  std::map<std::string_view, HostGlob> globs_;
  int64_t work_left_ = 2'000'000;
};

}  // namespace env_vault
