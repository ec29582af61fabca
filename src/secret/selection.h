#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "secret/condition.h"
#include "secret/snapshot.h"
#include "settings/name_filter.h"

namespace env_vault {

struct Lock {
  const Layer* layer;
  std::string pattern;
};

// The locks of all layers, in the order of the layers.
class Locks {
 public:
  void Add(const Layer& layer, std::string_view pattern);
  const std::vector<Lock>& all() const { return all_; }

  // Gives the layer that decides `name` by a lock, or null.
  const Layer* On(std::string_view name) const;

 private:
  std::vector<Lock> all_;
  NameFilter patterns_;
};

struct Offer {
  const Layer* layer;
  const Entry* entry;
};

// What the layers say on one node, whatever its environment has. Points into the snapshot.
struct Selection {
  std::vector<std::string_view> names;  // In the order of the layers.
  // Each layer's best entry, in that order too.
  std::unordered_map<std::string_view, std::vector<Offer>> offers;
  Locks locks;
  std::set<Fact> facts;  // The facts that the conditions use.
  std::string tie;       // Two entries between which nothing decides, or empty.

  // Gives the locking layer's offer, or without a lock the first. There may be none.
  const Offer* Best(std::string_view name, const Layer* lock) const;
};

Selection Select(const Snapshot& snapshot, const std::function<bool(const Condition&)>& holds);

// Takes every condition as true, and so has each name and fact that may count on some node.
Selection SelectAnywhere(const Snapshot& snapshot);

}  // namespace env_vault
