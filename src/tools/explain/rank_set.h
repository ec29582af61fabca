#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace env_vault {

// A set of ranks, kept as ranges. Ranks must be added in ascending order.
class RankSet {
 public:
  // A process may have no rank.
  void Add(std::optional<int64_t> rank);

  // Gives the ranks below `total` that are not in this set.
  RankSet MissingBelow(int64_t total) const;

  int64_t size() const { return ranked_ + unranked_; }

  // Gives "0-3,7", whole.
  std::string Ranges() const;

  // Gives "ranks 0-3,7", cut to fit a line.
  std::string Describe() const;

 private:
  std::vector<std::pair<int64_t, int64_t>> ranges_;  // First and last rank of each.
  int64_t ranked_ = 0;
  int64_t unranked_ = 0;
};

}  // namespace env_vault
