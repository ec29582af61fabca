#include "tools/explain/numbering.h"

#include <algorithm>
#include <tuple>

namespace env_vault {
namespace {

constexpr int64_t kMostOnANode = 4096;

// PyTorch's launchers name where they meet, and no other does.
std::string_view MeetingOf(const Process& process, std::string_view by) {
  return by == kTorchRankName || by == kLightningRankName ? process.key->meeting
                                                          : std::string_view();
}

auto NumberOf(const Process& process, const Place& place) {
  return std::tuple(MeetingOf(process, place.by), place.rank, place.node_rank, place.local_rank);
}

// What two launchers' numbers show, among the processes that have both.
class Rivalry {
 public:
  void Add(const Process& process, const Place& first, const Place& second) {
    const Number one = NumberOf(process, first);
    const Number other = NumberOf(process, second);
    second_varies_ |= second_by_first_.emplace(one, other).first->second != other;
    first_varies_ |=
        first_by_second_.emplace(std::pair(process.host, other), one).first->second != one;
  }

  // An inherited number is the same for processes that the inner launcher tells apart.
  bool IsFirstInherited() const { return second_varies_ && !first_varies_; }

 private:
  using Number = decltype(NumberOf(std::declval<Process>(), Place()));

  std::map<Number, Number> second_by_first_;
  std::map<std::pair<const std::string*, Number>, Number> first_by_second_;
  bool second_varies_ = false;
  bool first_varies_ = false;
};

// Leaves each process with its own launcher's place first.
void DropInheritedPlaces(std::vector<Process>& step) {
  std::map<std::pair<std::string, std::string>, Rivalry> rivalries;
  for (const Process& process : step) {
    for (auto first = process.places.begin(); first != process.places.end(); ++first) {
      for (auto second = first + 1; second != process.places.end(); ++second)
        rivalries[{first->by, second->by}].Add(process, *first, *second);
    }
  }
  for (Process& process : step) {
    std::vector<Place>& places = process.places;
    const auto shows_it = [&](const Place& other) {
      return rivalries[{places.front().by, other.by}].IsFirstInherited();
    };
    while (!places.empty() && std::any_of(places.begin() + 1, places.end(), shows_it)) {
      process.claims_to_be_alone |= places.front().ranks == 1;
      places.erase(places.begin());
    }
    // A lone task may start any number of ranks.
    if (!places.empty() && places.front().by == kSlurmRankName && places.front().ranks == 1)
      places.clear();
  }
}

// Lightning gives each node as many ranks. This takes the fewest that fit what was seen.
int64_t RanksOfANode(int64_t ranks, int64_t last_local) {
  for (int64_t count = last_local + 1; count <= std::min(ranks, kMostOnANode); ++count) {
    if (ranks % count == 0) return count;
  }
  return last_local + 1;
}

void SetRanks(Series& series) {
  std::map<int64_t, int64_t> last_local;  // By size.
  int64_t largest = 0;
  for (const Process& process : series) {
    if (process.places.empty()) return;
    const Place& place = process.places.front();
    int64_t& last = last_local[place.ranks.value_or(0)];
    last = std::clamp(place.local_rank.value_or(0), last, kMostOnANode);
    largest = std::max(largest, place.ranks.value_or(0));
  }
  for (Process& process : series) {
    const Place& place = process.places.front();
    process.ranks = place.ranks.value_or(largest);
    process.rank = place.rank;
    if (place.rank) continue;
    const int64_t of_node = RanksOfANode(process.ranks, last_local[place.ranks.value_or(0)]);
    process.rank = std::min<int64_t>(place.node_rank.value_or(0), INT32_MAX) * of_node +
                   std::min(place.local_rank.value_or(0), kMostOnANode);
  }
}

}  // namespace

std::vector<Series> SortIntoSeries(std::vector<Process> processes) {
  std::map<RunKey, std::vector<Process>> steps;
  for (Process& process : processes) {
    RunKey step = *process.key;
    step.meeting.clear();
    // Each node of torchrun counts only the restarts that it caused.
    if (step.requeue) step.restart.reset();
    steps[step].push_back(std::move(process));
  }
  processes = {};
  std::vector<Series> all;
  for (auto& [key, step] : steps) {
    DropInheritedPlaces(step);
    // 0.2.0 names no launcher, so its ranks could belong to any.
    const bool knows_launchers =
        std::ranges::none_of(step, [](auto& one) { return one.start->is_of_first_release; });
    std::map<std::tuple<bool, std::string, std::string_view>, Series> by_launcher;
    for (Process& process : step) {
      const bool has_place = !process.places.empty();
      const std::string by = has_place && knows_launchers ? process.places.front().by : "";
      by_launcher[{has_place, by, MeetingOf(process, by)}].push_back(std::move(process));
    }
    step = {};
    for (auto& [launcher, series] : by_launcher) SetRanks(all.emplace_back(std::move(series)));
  }
  return all;
}

}  // namespace env_vault
