#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "secret/parameters.h"
#include "tools/explain/archive.h"

namespace env_vault {

// What one setting comes to.
struct Meaning {
  const Given* given;
  Agreement agreement;
  std::string text;  // The same for values that their readers take alike, and empty for unset.
};

// Two names for one parameter have one key.
using Meanings = std::map<std::string_view, Meaning>;

// Gives the meanings of some starts' settings, so that they can be compared with each other.
class Interpreter {
 public:
  // Nothing is uncompared unless they are of `several` processes.
  Interpreter(const std::set<const Start*>& starts, bool several);

  Meanings Of(const Start& start);

  // The names whose values may differ although their meanings here do not.
  const std::map<std::string_view, Agreement>& uncompared() const { return uncompared_; }

 private:
  std::map<std::string_view, Agreement> uncompared_;
  std::map<std::pair<const Given*, bool>, Meaning> known_;
};

}  // namespace env_vault
