#include "tools/explain/rank_set.h"

#include <algorithm>

#include "base/text.h"

namespace env_vault {

void RankSet::Add(std::optional<int64_t> rank) {
  if (!rank) {
    ++unranked_;
  } else if (ranges_.empty() || *rank > ranges_.back().second) {
    ++ranked_;
    if (ranges_.empty() || *rank - 1 > ranges_.back().second) ranges_.emplace_back(*rank, *rank);
    ranges_.back().second = *rank;
  }
}

RankSet RankSet::MissingBelow(int64_t total) const {
  RankSet missing;
  int64_t next = 0;
  const auto add_gap_before = [&](int64_t end) {
    if (next >= end) return;
    missing.ranges_.emplace_back(next, end - 1);
    missing.ranked_ += end - next;
  };
  for (const auto& [first, last] : ranges_) {
    if (first >= total) break;
    add_gap_before(first);
    next = std::min(last, total - 1) + 1;
  }
  add_gap_before(total);
  return missing;
}

std::string RankSet::Ranges() const {
  std::string text;
  for (const auto& [first, last] : ranges_)
    text += Concat(text.empty() ? "" : ",", first, first == last ? "" : Concat("-", last));
  return text;
}

std::string RankSet::Describe() const {
  constexpr size_t kLongest = 40;
  std::string ranges = Ranges();
  if (ranges.size() > kLongest)
    ranges = Concat(ranges.substr(0, ranges.rfind(',', kLongest)), ",... (", ranked_, " in all)");
  std::vector<std::string> parts;
  if (ranked_ > 0) parts.push_back((ranked_ == 1 ? "rank " : "ranks ") + ranges);
  if (unranked_ > 0)
    parts.push_back(Concat(unranked_, unranked_ == 1 ? " process" : " processes", " with no rank"));
  return Join(parts, " and ");
}

}  // namespace env_vault
