#include "tools/explain/runs.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "tools/explain/numbering.h"

namespace env_vault {
namespace {

using std::chrono::seconds;

// The ranks of a run are taken to start NCCL within this time of each other.
constexpr Duration kLongestPause = std::chrono::minutes(10);
// No launcher waits this long for a rank.
constexpr Duration kLongestWait = std::chrono::hours(1);
constexpr Duration kClockSlack = seconds(30);
constexpr Duration kShortestClearPause = seconds(2);

constexpr std::string_view kNameEachRun = "give each run its own NCCL_ENV_VAULT_JOB";

void Doubt(Run& run, std::string doubt, bool may_be_mixed = false) {
  if (run.doubt.empty()) run.doubt = std::move(doubt);
  run.may_be_mixed |= may_be_mixed;
  run.may_have_others |= may_be_mixed;
}

int64_t RestartsOf(const Process& process) { return process.key->restart.value_or(0); }

// The number of the run after `restarts`, which is at least what a node has counted.
int64_t NextRestart(int64_t restarts, int64_t counted) {
  return std::max(counted, std::min(restarts, INT64_MAX - 1) + 1);
}

// Sorts by time. A record may have been read twice, as from a folder and from a log.
void SortAndDropCopies(std::vector<Process>& processes) {
  const auto identity = [](const Process& one) {
    return std::tuple(one.time, one.places.empty() ? std::nullopt : one.places.front().rank,
                      std::string_view{*one.host}, one.pid);
  };
  std::ranges::stable_sort(processes, {}, identity);
  const auto is_copy = [&](const Process& one, const Process& other) {
    return identity(one) == identity(other) && one.start == other.start && one.key == other.key &&
           one.places == other.places;
  };
  processes.erase(std::unique(processes.begin(), processes.end(), is_copy), processes.end());
}

// Gives the number of endings whose init record is gone.
int64_t AttachSequels(JobRecords& job) {
  std::map<std::pair<const std::string*, int64_t>, std::vector<Process*>> by_id;
  for (Process& process : job.processes) by_id[{process.host, process.pid}].push_back(&process);
  // A container that restarts has the same process ids again.
  const auto writer_of = [&](const Sequel& sequel) {
    const std::vector<Process*>& all = by_id[{sequel.host, sequel.pid}];
    const auto after = std::ranges::upper_bound(all, sequel.time, {}, &Process::time);
    return after == all.begin() ? nullptr : *(after - 1);
  };
  for (const Sequel& difference : job.differences) {
    if (Process* writer = writer_of(difference)) writer->saw_difference = true;
  }
  int64_t orphans = 0;
  for (const Sequel& ending : job.endings) {
    if (by_id[{ending.host, ending.pid}].empty()) ++orphans;
    if (Process* writer = writer_of(ending)) {
      writer->ended = ending.time;
      writer->never_asked = ending.never_asked;
    }
  }
  return orphans;
}

// A rank that starts NCCL again, or whose child does, is still one rank.
Series FoldLaterStarts(Series series) {
  Series firsts;
  std::map<std::tuple<const std::string*, int64_t, std::optional<int64_t>>, size_t> positions;
  for (Process& process : series) {
    const auto find = [&](int64_t pid) {
      return positions.find({process.host, pid, process.rank});
    };
    auto first = process.is_again ? find(process.pid) : positions.end();
    if (first == positions.end() && process.parent && process.rank) first = find(*process.parent);
    const size_t position = first == positions.end() ? firsts.size() : first->second;
    positions[{process.host, process.pid, process.rank}] = position;
    if (position == firsts.size()) {
      firsts.push_back(std::move(process));
    } else {
      firsts[position].later_starts.push_back(process.start);
      firsts[position].saw_difference |= process.saw_difference;
      if (process.pid == firsts[position].pid) firsts[position].ended = process.ended;
    }
  }
  return firsts;
}

// With no ranks, only their lives tell which processes may have worked together.
std::vector<Run> SplitByLives(Series series) {
  std::vector<Run> runs;
  WallTime busy_until;
  for (Process& process : series) {
    if (runs.empty() || process.time > busy_until) runs.emplace_back();
    busy_until = std::max(busy_until, process.ended.value_or(process.time + kLongestWait));
    runs.back().processes.push_back(std::move(process));
  }
  for (Run& run : runs) {
    if (run.processes.size() == 1) continue;
    Doubt(run,
          Concat(run.processes.size(), " processes have no rank, so one may be missing or of ",
                 "another run; set RANK and WORLD_SIZE in each"),
          true);
  }
  return runs;
}

// How often each rank started, by the size of its run.
using Starts = std::map<int64_t, std::map<int64_t, int64_t>>;

Starts CountStarts(const Series& series) {
  Starts starts;
  for (const Process& process : series) ++starts[process.ranks][process.rank.value_or(0)];
  return starts;
}

bool HasEveryRank(int64_t size, const std::map<int64_t, int64_t>& counts) {
  return size == 0 || (std::ssize(counts) == size && counts.rbegin()->first == size - 1);
}

// Says whether whole runs would give these counts.
bool IsEven(const Starts& starts) {
  return std::ranges::all_of(starts, [](const auto& of_size) {
    const auto& [size, counts] = of_size;
    const int64_t first = counts.begin()->second;
    return HasEveryRank(size, counts) &&
           std::ranges::all_of(counts, [first](auto& one) { return one.second == first; });
  });
}

// Says whether a run that looks whole may be two that each lost the other's ranks. `apart` is its
// distance from the nearest other run.
bool MayBeTwoParts(const std::vector<Process>& processes, Duration apart) {
  const Duration longest = std::clamp(apart, kShortestClearPause, kLongestPause);
  std::map<std::pair<const std::string*, std::optional<int64_t>>, int64_t> restarts_by_parent;
  WallTime previous = processes.front().time;
  WallTime first_end = WallTime::max() - kClockSlack;
  for (const Process& process : processes) {
    const int64_t restarts = RestartsOf(process);
    if (process.time - previous > longest || process.time > first_end + kClockSlack ||
        restarts_by_parent.emplace(std::pair(process.host, process.parent), restarts)
                .first->second != restarts)
      return true;
    previous = process.time;
    first_end = std::min(first_end, process.ended.value_or(first_end));
  }
  return false;
}

// Says whether two processes of one rank may be alive together, as workers that share a task's
// number.
bool MayShareARank(const Process& earlier, const Process& later) {
  if (earlier.host != later.host) return false;
  if (earlier.ended) return later.time < *earlier.ended;
  return !later.key->requeue && (later.ranks == 1 || later.places.front().by == kSlurmRankName) &&
         earlier.parent == later.parent && later.time - earlier.time < kClockSlack;
}

// Each rank's first start is in the first run, and so on. That holds however the clocks differ.
std::vector<Run> SplitByTurns(Series series) {
  Starts turns;
  std::map<std::pair<int64_t, int64_t>, size_t> positions;  // By size and turn.
  std::vector<Run> runs;
  std::map<std::optional<int64_t>, const Process*> latest;
  bool shares_a_rank = false;
  for (const Process& process : series) {
    const Process* earlier = std::exchange(latest[process.rank], &process);
    shares_a_rank |= earlier != nullptr && MayShareARank(*earlier, process);
  }
  for (Process& process : series) {
    const int64_t turn = turns[process.ranks][process.rank.value_or(0)]++;
    const size_t at = positions.emplace(std::pair(process.ranks, turn), runs.size()).first->second;
    if (at == runs.size()) runs.emplace_back();
    runs[at].processes.push_back(std::move(process));
  }
  for (const auto& [size_and_turn, at] : positions) {
    const auto [size, turn] = size_and_turn;
    Duration apart = kLongestPause;
    for (const int64_t earlier : {turn - 1, turn}) {
      if (!positions.contains({size, earlier}) || !positions.contains({size, earlier + 1}))
        continue;
      apart = std::min(apart, runs[positions[{size, earlier + 1}]].processes.front().time -
                                  runs[positions[{size, earlier}]].processes.back().time);
    }
    Run& run = runs[at];
    if (apart < Duration::zero() || shares_a_rank)
      Doubt(run, Concat("runs overlap, and cannot be told apart; ", kNameEachRun), true);
    if (MayBeTwoParts(run.processes, apart))
      Doubt(run, Concat("its ranks may be parts of two runs; ", kNameEachRun));
    if (size == 0 && (run.processes.size() > 1 || run.processes.front().rank > 0))
      Doubt(run, "its size is not known, so a rank may be missing; set WORLD_SIZE");
  }
  return runs;
}

// The first ranks of a run look like the last of the one before, if that had lost them.
void TakeBackFirstRanks(Run& earlier, Run& later) {
  std::vector<Process>& before = earlier.processes;
  std::vector<Process>& after = later.processes;
  std::set<std::optional<int64_t>> present;
  for (const Process& process : after) present.insert(process.rank);
  const auto pause_before = [&](size_t at) {
    const Process& next = at == before.size() ? after.front() : before[at];
    const bool is_new_size =
        next.ranks != before[at - 1].ranks && next.ranks == after.front().ranks;
    return is_new_size ? Duration::max() : next.time - before[at - 1].time;
  };
  std::multimap<Duration, size_t, std::greater<>> cuts = {
      {pause_before(before.size()), before.size()}};
  for (size_t at = before.size() - 1; at > 0 && !present.contains(before[at].rank); --at)
    cuts.emplace(pause_before(at), at);
  if (cuts.size() == 1) return;
  const auto [pause, cut] = *cuts.begin();
  later.may_lack_earlier =
      pause < kShortestClearPause || pause / 3 < std::next(cuts.begin())->first;
  if (pause < kShortestClearPause) return;
  const auto first = before.begin() + static_cast<ptrdiff_t>(cut);
  after.insert(after.begin(), std::make_move_iterator(first),
               std::make_move_iterator(before.end()));
  before.erase(first, before.end());
}

// A run ends when one of its ranks starts again, or a node of torchrun has counted past it.
std::vector<Run> SplitByRepeats(Series series) {
  std::vector<Run> runs;
  std::set<std::optional<int64_t>> started;
  int64_t restarts = RestartsOf(series.front());
  for (Process& process : series) {
    const bool has_counted_past = RestartsOf(process) > restarts;
    if (runs.empty() || has_counted_past || started.contains(process.rank)) {
      if (!runs.empty()) restarts = NextRestart(restarts, RestartsOf(process));
      runs.emplace_back();
      started.clear();
    }
    started.insert(process.rank);
    runs.back().processes.push_back(std::move(process));
  }
  for (size_t at = runs.size() - 1; at > 0; --at) TakeBackFirstRanks(runs[at - 1], runs[at]);
  return runs;
}

// Gives why counts that are not even may still be those of a sound job, or nothing.
std::string ExcuseFor(const Series& series, const Starts& starts) {
  if (starts.size() > 1) return "";
  const auto& [size, counts] = *starts.begin();
  const Process& first = series.front();
  if (counts.size() == 1 && first.start->is_of_first_release && !first.key->requeue) {
    return "only one rank left records, but 0.2.0 takes a batch script or an inherited RANK for a "
           "rank; run the job with today's plugin";
  }
  if (!HasEveryRank(size, counts)) return "";
  const int64_t least =
      std::ranges::min_element(counts, {}, [](auto& one) { return one.second; })->second;
  std::map<int64_t, std::set<const std::string*>> hosts_of_spares;
  std::set<std::tuple<const std::string*, int64_t, int64_t>> processes;
  for (const Process& process : series) {
    const int64_t rank = process.rank.value_or(0);
    if (RestartsOf(process) != RestartsOf(first)) return "";
    if (counts.at(rank) > least) hosts_of_spares[rank].insert(process.host);
    // 0.2.0 does not say that a process has started NCCL before.
    processes.emplace(process.host, rank, process.parent ? std::ssize(processes) : -process.pid);
  }
  const bool is_one_rank =
      hosts_of_spares.size() == 1 && hosts_of_spares.begin()->second.size() == 1;
  if (!is_one_rank && std::ssize(processes) > size * least) return "";
  return Concat("rank ", hosts_of_spares.begin()->first, " started more often than others, in ",
                "another program or in a run that lost them; ", kNameEachRun);
}

std::vector<Run> SplitIntoRuns(Series series, int64_t lost) {
  if (!series.front().rank) return SplitByLives(std::move(series));
  const Starts starts = CountStarts(series);
  const bool is_even = IsEven(starts);
  const std::string excuse = is_even ? "" : ExcuseFor(series, starts);
  std::vector<Run> runs =
      is_even ? SplitByTurns(std::move(series)) : SplitByRepeats(std::move(series));
  // One run's ranks pass for another's where that lost its own.
  const bool may_be_shifted =
      lost > 0 && (lost >= starts.begin()->first || (!is_even && runs.size() > 1));
  for (Run& run : runs) {
    run.may_be_mixed |= may_be_shifted;
    if (!excuse.empty()) Doubt(run, excuse, true);
    const Process& first = run.processes.front();
    const auto has_more = [](const Place& place) { return place.ranks > 1; };
    if (first.ranks == 1 && !first.key->requeue && std::ranges::any_of(first.places, has_more))
      Doubt(run, "its rank may be inherited, and another launcher's ranks missing; unset RANK");
    if (!first.claims_to_be_alone) continue;
    run.excuse = "by WORLD_SIZE=1 each of its ranks may be a job of its own; unset that if not";
    run.may_be_mixed = run.may_have_others = true;
  }
  return runs;
}

// What happens an hour later has no bearing on a run.
std::vector<Run> SplitAtLongPauses(Series series, int64_t lost) {
  std::vector<Run> runs;
  const auto is_long = [](const Process& one, const Process& next) {
    return one.rank && next.time - one.time > kLongestWait;
  };
  for (auto first = series.begin(); first != series.end();) {
    auto end = std::adjacent_find(first, series.end(), is_long);
    if (end != series.end()) ++end;
    std::ranges::move(
        SplitIntoRuns({std::make_move_iterator(first), std::make_move_iterator(end)}, lost),
        std::back_inserter(runs));
    first = end;
  }
  return runs;
}

}  // namespace

std::vector<Run> SortIntoRuns(JobRecords job, int64_t lost) {
  SortAndDropCopies(job.processes);
  lost += AttachSequels(job);
  std::vector<Run> all;
  for (Series& series : SortIntoSeries(std::move(job.processes))) {
    std::vector<Run> runs = SplitAtLongPauses(FoldLaterStarts(std::move(series)), lost);
    int64_t restarts = -1;
    for (Run& run : runs) {
      run.key = *std::ranges::max_element(run.processes, {}, RestartsOf)->key;
      // A count of torchrun's is one node's, and may be too low.
      if (run.key.requeue && run.key.restart > 0)
        run.key.restart = NextRestart(restarts, run.key.restart.value_or(0));
      restarts = run.key.restart.value_or(0);
      if (lost > 0) {
        Doubt(run,
              "a record that may be this job's is damaged or lost; give a whole copy of the "
              "records, as a folder keeps them");
        run.may_have_others = true;
      }
      all.push_back(std::move(run));
    }
  }
  std::ranges::stable_sort(all, {}, [](const Run& run) { return run.processes.front().time; });
  return all;
}

}  // namespace env_vault
