#include "cli/explain/restarts.h"

#include <algorithm>

namespace env_vault {
namespace {

struct Counted {
  int64_t count;  // It is never above the true number of restarts.
  const RankRecord* record;
  const Run* run;
};

// A run ends when one of its ranks starts again, or a node has counted past it.
void SortIntoRuns(Run::Key key, std::vector<Counted>& step, Runs& aligned) {
  std::ranges::stable_sort(
      step, {}, [](const Counted& one) -> auto& { return one.record->time; });
  int64_t restart = 0;
  std::map<std::optional<int64_t>, std::string_view> started;
  for (const auto& [count, record, run] : step) {
    // A record may have been read twice, and then has the same time.
    const bool is_again = started.emplace(record->rank, record->time).first->second != record->time;
    if ((is_again && restart < INT64_MAX) || count > restart) {
      restart = std::max(restart + 1, count);
      started = {{record->rank, record->time}};
    }
    key.restart = restart;
    Run& into = aligned[key];
    into.records.push_back(*record);
    const auto ending = run->never_asked.find({record->host, record->pid});
    if (ending != run->never_asked.end()) into.never_asked.insert(*ending);
  }
}

}  // namespace

Runs AlignRestarts(Runs&& runs) {
  std::set<Run::Key> restarted;
  const auto step_of = [](Run::Key key) {
    key.restart.reset();
    return key;
  };
  for (const auto& [key, run] : runs) {
    if (key.requeue && key.restart > 0) restarted.insert(step_of(key));
  }
  Runs aligned;
  std::map<Run::Key, std::vector<Counted>> steps;
  for (auto& [key, run] : runs) {
    if (!restarted.contains(step_of(key))) {
      aligned[key] = std::move(run);
      continue;
    }
    for (const RankRecord& record : run.records)
      steps[step_of(key)].push_back({key.restart.value_or(0), &record, &run});
  }
  for (auto& [key, step] : steps) SortIntoRuns(key, step, aligned);
  return aligned;
}

}  // namespace env_vault
