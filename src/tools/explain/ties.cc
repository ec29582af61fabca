#include "tools/explain/ties.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>

#include "base/text.h"

namespace env_vault {
namespace {

constexpr int64_t kMostOnANode = 4096;

using Indexes = std::vector<size_t>;

// The ranks that one starter has numbered, in one run or in several.
auto CohortOf(const Process& process, std::string_view by) {
  const RunKey& key = *process.key;
  // Only PyTorch's starters say where they meet. Under torchrun, `restart` is one node's count.
  const bool meets = by == kTorchRankName || by == kLightningRankName;
  return std::tuple(by, key.requeue, key.requeue ? std::nullopt : key.restart, key.step,
                    std::string_view{key.mpi_job}, meets ? std::string_view{key.meeting} : "");
}
using Cohort = decltype(CohortOf(std::declval<Process>(), ""));

// Lightning does not say how many ranks a node has. `of_node` is a guess that keeps them apart.
int64_t NumberOf(const Place& place, int64_t of_node = kMostOnANode + 1) {
  return place.rank.value_or(std::min<int64_t>(place.node_rank.value_or(0), INT32_MAX) * of_node +
                             std::min(place.local_rank.value_or(0), kMostOnANode));
}

// A record may have been read twice, as from a folder and from a log.
void SortAndDropCopies(std::vector<Process>& processes) {
  const auto identity = [](const Process& one) { return std::tuple(one.time, one.writer); };
  std::ranges::stable_sort(processes, {}, identity);
  const auto is_copy = [&](const Process& one, const Process& other) {
    return identity(one) == identity(other) && one.start == other.start && one.key == other.key &&
           one.places == other.places;
  };
  processes.erase(std::unique(processes.begin(), processes.end(), is_copy), processes.end());
}

class Sorting {
 public:
  explicit Sorting(JobRecords job) : job_(std::move(job)), processes_(job_.processes) {
    SortAndDropCopies(processes_);
    leaders_.resize(processes_.size());
    std::iota(leaders_.begin(), leaders_.end(), 0);
    firsts_ = leaders_;
    facts_.resize(processes_.size());
    for (size_t at = 0; at < processes_.size(); ++at) {
      // A lone task may start any number of ranks.
      std::erase_if(processes_[at].places,
                    [](auto& one) { return one.by == kSlurmRankName && one.ranks == 1; });
      by_writer_[processes_[at].writer].push_back(at);
    }
  }

  std::vector<Run> Sort(int64_t lost) {
    FoldLaterStarts();
    lost += AttachSequels();
    TieByCommunicators();
    TieBy([](const Process&) { return std::optional(0); }, true);
    TieBy(
        [](const Process& one) {
          return one.key->launcher.empty() ? std::nullopt
                                           : std::optional<std::string_view>(one.key->launcher);
        },
        true);
    TieBy(
        [](const Process& one) {
          return one.parent ? std::optional(std::pair(one.host, *one.parent)) : std::nullopt;
        },
        false);
    std::vector<Run> runs = Gather();
    // 0.2.0 took any RANK for the process's own, and recorded fewer names.
    const auto is_old = [](const Run& run) { return !run.processes.front().parent; };
    const bool has_old = std::ranges::any_of(runs, is_old);
    for (Run& run : runs) {
      if (has_old) Excuse(run, "records of 0.2.0 do not say how a rank was started", false);
      if (lost == 0) continue;
      run.doubt =
          "a record that may be this job's is damaged or lost; give a whole copy of the records, "
          "as a folder keeps them";
      run.may_have_others = true;
      run.may_be_mixed |= runs.size() > 1 || lost >= run.processes.front().ranks;
    }
    return runs;
  }

 private:
  // What is found out about a process.
  struct Facts {
    bool is_alone_in_its_rank = false;  // Among those of its step or its launcher.
    bool lacks_a_peer = false;          // In one of its communicators.
    Membership largest{};               // It has no ranks if there is none.
  };

  static void Excuse(Run& run, std::string_view why, bool may_be_mixed) {
    run.excuse = why;
    run.may_have_others = true;
    run.may_be_mixed |= may_be_mixed;
  }

  size_t LeaderOf(size_t at) {
    while (leaders_[at] != at) at = leaders_[at] = leaders_[leaders_[at]];
    return at;
  }

  void Join(size_t one, size_t other) { leaders_[LeaderOf(other)] = LeaderOf(one); }

  // A container that restarts has the same process ids again, so this is the latest by `time`.
  std::optional<size_t> WriterAt(Writer writer, WallTime time) {
    const Indexes& all = by_writer_[writer];
    const auto after =
        std::ranges::upper_bound(all, time, {}, [&](size_t at) { return processes_[at].time; });
    return after == all.begin() ? std::nullopt : std::optional(firsts_[*(after - 1)]);
  }

  // A rank that starts NCCL again, or whose child does, is still one rank.
  void FoldLaterStarts() {
    std::map<std::pair<const std::string*, int64_t>, size_t> latest;
    for (size_t at = 0; at < processes_.size(); ++at) {
      const Process& process = processes_[at];
      auto earlier = process.is_again ? latest.find({process.host, process.pid}) : latest.end();
      if (earlier == latest.end() && process.parent && !process.places.empty())
        earlier = latest.find({process.host, *process.parent});
      if (earlier != latest.end() && processes_[earlier->second].places == process.places &&
          processes_[earlier->second].key == process.key) {
        firsts_[at] = earlier->second;
        processes_[earlier->second].later_starts.push_back(process.start);
      }
      latest[{process.host, process.pid}] = firsts_[at];
    }
  }

  // Gives the number of endings whose init record is gone.
  int64_t AttachSequels() {
    for (const Sequel& difference : job_.differences) {
      if (const auto at = WriterAt(difference.writer, difference.time))
        processes_[*at].saw_difference = true;
    }
    int64_t orphans = 0;
    for (const Sequel& ending : job_.endings) {
      if (const auto at = WriterAt(ending.writer, ending.time))
        processes_[*at].never_asked = ending.never_asked;
      orphans += by_writer_[ending.writer].empty() ? 1 : 0;
    }
    return orphans;
  }

  void TieByCommunicators() {
    std::deque<Membership> all = std::move(job_.memberships);
    std::ranges::sort(all, {}, [](const Membership& one) { return one.id; });
    for (auto first = all.begin(), end = first; first != all.end(); first = end) {
      end = std::find_if(first, all.end(), [&](auto& one) { return one.id != first->id; });
      std::map<uint32_t, std::pair<size_t, const Membership*>> members;
      bool is_reused = false;  // As under NCCL_COMM_ID.
      for (auto member = first; member != end; ++member) {
        const auto at = WriterAt(
            member->writer,
            std::chrono::system_clock::from_time_t(time_t{member->second} + 1) - Duration(1));
        if (at)
          is_reused |= members.try_emplace(member->rank, *at, &*member).first->second.first != *at;
      }
      if (is_reused) continue;
      for (const auto& [rank, member] : members) {
        const auto& [at, membership] = member;
        Join(members.begin()->second.first, at);
        Facts& facts = facts_[at];
        facts.lacks_a_peer |= members.size() < membership->ranks;
        if (membership->ranks > facts.largest.ranks) facts.largest = *membership;
      }
    }
  }

  // Ties the processes of a cohort that have the same fact, restart by restart.
  template <typename FactOf>
  void TieBy(const FactOf& fact_of, bool would_hold_all_siblings) {
    using Fact = typename decltype(fact_of(processes_.front()))::value_type;
    std::map<std::pair<Cohort, Fact>, std::vector<std::tuple<int64_t, int64_t, size_t>>> groups;
    for (size_t at = 0; at < processes_.size(); ++at) {
      const Process& process = processes_[at];
      const auto fact = firsts_[at] == at ? fact_of(process) : std::nullopt;
      for (const Place& place : fact ? std::span(process.places) : std::span<const Place>())
        groups[{CohortOf(process, place.by), *fact}].emplace_back(process.key->restart.value_or(0),
                                                                  NumberOf(place), at);
    }
    for (auto& [key, group] : groups) {
      std::ranges::sort(group);
      const auto rank_of = [](auto& one) { return std::pair(std::get<0>(one), std::get<1>(one)); };
      if (std::ranges::adjacent_find(group, {}, rank_of) != group.end()) continue;
      for (size_t one = 0; one < group.size(); ++one) {
        const auto [restart, number, at] = group[one];
        facts_[at].is_alone_in_its_rank |= would_hold_all_siblings;
        if (one > 0 && std::get<0>(group[one - 1]) == restart)
          Join(std::get<2>(group[one - 1]), at);
      }
    }
  }

  // Takes the ranks from the variable `by`, if all have it from one starter and none repeats.
  bool NumberBy(const std::string& by, const Indexes& piece) {
    std::vector<const Place*> places;
    int64_t of_node = 1;
    std::set<int64_t> numbers;
    for (const size_t at : piece) {
      const Process& process = processes_[at];
      const auto place = std::ranges::find(process.places, by, &Place::by);
      if (place == process.places.end() ||
          CohortOf(process, by) != CohortOf(processes_[piece.front()], by) ||
          !numbers.insert(NumberOf(*place)).second)
        return false;
      places.push_back(&*place);
      of_node = std::max(of_node, std::min(place->local_rank.value_or(0), kMostOnANode) + 1);
    }
    while (of_node < kMostOnANode && places.front()->ranks.value_or(0) % of_node != 0) ++of_node;
    for (size_t one = 0; one < piece.size(); ++one) {
      processes_[piece[one]].rank = NumberOf(*places[one], of_node);
      processes_[piece[one]].ranks = places[one]->ranks.value_or(0);
    }
    return true;
  }

  // With no such variable, the largest communicator gives the ranks.
  void NumberByCommunicator(const Indexes& piece, Run& run) {
    const auto size_of = [&](size_t at) { return facts_[at].largest.ranks; };
    const uint64_t largest = facts_[std::ranges::max(piece, {}, size_of)].largest.id;
    for (const size_t at : piece) {
      if (const Membership& own = facts_[at].largest; own.ranks > 0 && own.id == largest) {
        processes_[at].rank = own.rank;
        processes_[at].ranks = own.ranks;
        continue;
      }
      Excuse(run, "no one communicator has all its processes, so they may be of several runs",
             true);
      if (facts_[at].lacks_a_peer) run.doubt = "a rank of one of its communicators left no record";
    }
  }

  Run& Fill(Run& run, Indexes piece) {
    std::ranges::sort(piece);
    run.processes.reserve(piece.size());
    for (const size_t at : piece) run.processes.push_back(std::move(processes_[at]));
    return run;
  }

  // The pieces of one cohort and size that lack a rank.
  struct Partial {
    std::vector<Indexes> pieces;
    bool has_whole = false;
  };

  // A piece that another may complete, or whose siblings may be in a whole one, proves nothing.
  void GatherPartial(const Partial& partial, std::vector<Run>& runs) {
    std::set<std::optional<int64_t>> ranks;
    for (const Indexes& piece : partial.pieces) {
      for (const size_t at : piece) ranks.insert(processes_[at].rank);
    }
    Indexes unsettled;
    for (const Indexes& piece : partial.pieces) {
      const Process& first = processes_[piece.front()];
      const bool is_on_one_node =
          !first.key->meeting.empty() && !first.key->meeting.starts_with(':');
      const bool may_be_inherited = !first.key->requeue && first.places.size() > 1;
      if (piece.size() > 1 ? is_on_one_node || piece.size() == ranks.size()
                           : ranks.size() == 1 && facts_[piece.front()].is_alone_in_its_rank &&
                                 !may_be_inherited) {
        Fill(runs.emplace_back(), piece);
      } else {
        unsettled.insert(unsettled.end(), piece.begin(), piece.end());
      }
    }
    if (unsettled.empty()) return;
    const Process& first = processes_[unsettled.front()];
    Run run{
        .doubt =
            "nothing tells which of these ranks ran together; give each run its own launcher or "
            "NCCL_ENV_VAULT_JOB",
        .may_be_mixed = true,
        .may_have_others = partial.has_whole || (!first.key->requeue && first.places.size() > 1)};
    runs.push_back(std::move(Fill(run, std::move(unsettled))));
  }

  std::vector<Run> Gather() {
    std::map<size_t, Indexes> pieces;
    for (size_t at = 0; at < processes_.size(); ++at) {
      if (firsts_[at] == at) pieces[LeaderOf(at)].push_back(at);
    }
    std::vector<Run> runs;
    std::map<std::pair<Cohort, int64_t>, Partial> partials;
    std::map<const RunKey*, Indexes> unnumbered;
    std::set<const std::string*> hosts_of_unnumbered;
    for (const auto& [leader, piece] : pieces) {
      const Process& first = processes_[piece.front()];
      const auto place = std::ranges::find_if(
          first.places, [&, &all = piece](auto& one) { return NumberBy(one.by, all); });
      Run run;
      if (place != first.places.end()) {
        const auto is_within = [&](size_t at) { return processes_[at].rank < first.ranks; };
        const bool is_whole =
            std::ssize(piece) == first.ranks && std::ranges::all_of(piece, is_within);
        Partial& partial =
            partials[{CohortOf(first, *names_.insert(place->by).first), first.ranks}];
        partial.has_whole |= is_whole;
        if (first.ranks == 0 && (piece.size() > 1 || first.rank > 0)) {
          run.doubt = "its size is not known, so a rank may be missing; set WORLD_SIZE";
        } else if (first.ranks > 0 && !is_whole) {
          partial.pieces.push_back(piece);
          continue;
        }
        if (place != first.places.begin() && first.places.front().ranks == 1)
          Excuse(run,
                 "by WORLD_SIZE=1 each of its ranks may be a job of its own; unset that if not",
                 true);
      } else if (facts_[piece.front()].largest.ranks > 0) {
        NumberByCommunicator(piece, run);
      } else {
        unnumbered[first.key].insert(unnumbered[first.key].end(), piece.begin(), piece.end());
        hosts_of_unnumbered.insert(first.host);
        continue;
      }
      runs.push_back(std::move(Fill(run, piece)));
    }
    for (const auto& [cohort, partial] : partials) GatherPartial(partial, runs);
    for (const auto& [key, piece] : unnumbered) {
      Run& run = Fill(runs.emplace_back(), piece);
      if (piece.size() == 1 && (hosts_of_unnumbered.size() == 1 || !job_.has_name)) continue;
      run.doubt =
          "processes with no rank have made no communicator, so one may be missing or of another "
          "run";
      run.may_be_mixed = true;
    }
    return runs;
  }

  JobRecords job_;
  std::vector<Process>& processes_;
  std::unordered_map<Writer, Indexes> by_writer_;
  Indexes firsts_;   // For each process, the one whose later start it is, or itself.
  Indexes leaders_;  // A forest whose trees are the processes that are tied.
  std::vector<Facts> facts_;
  Names names_;
};

}  // namespace

std::vector<Run> SortIntoRuns(JobRecords job, int64_t lost) {
  return Sorting(std::move(job)).Sort(lost);
}

}  // namespace env_vault
