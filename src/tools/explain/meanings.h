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
  explicit Interpreter(const std::set<const Start*>& starts);

  Meanings Of(const Start& start);

  // The names whose values may differ although their meanings here do not.
  const std::map<std::string_view, Agreement>& uncompared() const { return uncompared_; }

 private:
  struct Marks {
    std::map<std::string_view, int64_t> counts;
    std::string_view usual;
  };

  // What is known of a name whose value is hidden in some record.
  struct Hidden {
    std::map<std::string_view, Marks> marks;                          // By key.
    std::set<std::pair<std::string_view, std::string_view>> entries;  // Source and condition.
    bool is_unrecorded = false;  // Some plugin would not have recorded it from the environment.
  };

  std::string OfHidden(const Given& given, std::string_view key, const Hidden& hidden) const;

  std::map<std::string_view, Hidden> hidden_;
  std::map<std::string_view, Agreement> uncompared_;
  std::map<std::pair<const Given*, bool>, Meaning> known_;
};

}  // namespace env_vault
