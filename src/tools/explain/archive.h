#pragma once

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "job/record/format.h"

namespace env_vault {

using Names = std::set<std::string>;

// clang-tidy 14 takes the 0 in a defaulted <=> for a pointer.
// NOLINTBEGIN(modernize-use-nullptr)

// All that an init record says, but for who wrote it and when.
struct Start {
  auto operator<=>(const Start&) const = default;

  bool HasSecret() const { return outcome != kFellBack && outcome != kFailed; }

  std::string library;
  std::string outcome;
  std::string error;
  std::vector<LayerSeen> layers;
  std::string digest;
  std::map<std::string, std::string> hardware;
  std::vector<const Given*> settings;
};

// What the launchers say of a run. Several runs may have the same.
struct RunKey {
  auto operator<=>(const RunKey&) const = default;

  std::optional<int64_t> requeue;  // Only under torchrun, whose count `restart` then is.
  std::optional<int64_t> step;
  std::string mpi_job;  // The stand-in for the step under mpirun.
  std::optional<int64_t> restart;
  std::string meeting;
  std::string launcher;
};

// NOLINTEND(modernize-use-nullptr)

// Each process id of each host has a number.
using Writer = uint32_t;

// The writer of an init record.
struct Process {
  Writer writer;
  const RunKey* key;
  const std::string* host;
  int64_t pid;
  std::optional<int64_t> parent;
  bool is_again;
  WallTime time;
  WallTime order;  // The time, or an earlier one that its file shows to be truer.
  int64_t uid;     // -1 if it is not known.
  const Start* start;
  std::vector<Place> places;

  // What is found out later.
  std::optional<int64_t> rank;
  int64_t ranks = 0;            // 0 if it is not known.
  bool saw_difference = false;  // In a communicator.
  const Names* never_asked = nullptr;
  std::vector<const Start*> later_starts;  // The process's own, or its children's.
};

// A record that follows a process's init record.
struct Sequel {
  Writer writer;
  WallTime time;
  const Names* never_asked;  // Only for finalize.
};

// A process's place in a communicator. A large job has hundreds of thousands.
struct Membership {
  uint64_t id;
  Writer writer;
  uint32_t second;  // Of its record's time.
  uint32_t rank;
  uint32_t ranks;
};

struct JobRecords {
  bool has_name = false;
  std::vector<Process> processes;
  std::vector<Sequel> endings;
  std::vector<Sequel> differences;  // The communicators whose ranks differed.
  std::deque<Membership> memberships;
};

// The records, by job. Ranks mostly say the same, so each text is kept once, and they point to it.
class Archive {
 public:
  void Add(Record record, WallTime time);

  // Ends a source. A file of the plugin's gives the time when it was last `written`, and no record
  // in it is truly later than that, or than the next one.
  void EndSource(std::optional<WallTime> written);

  // A job that has no name is "".
  std::map<std::string, JobRecords>& jobs() { return jobs_; }

  // The job of the latest init record, and that record's order.
  const std::optional<std::pair<WallTime, std::string>>& newest() const { return newest_; }

 private:
  const Start* KeepStart(Record& record);

  std::map<std::string, JobRecords> jobs_;
  std::optional<std::pair<WallTime, std::string>> newest_;
  std::vector<std::pair<const std::string*, size_t>> of_source_;  // Each process, by its job.
  Names hosts_;
  std::map<std::pair<const std::string*, int64_t>, Writer> writers_;
  std::set<RunKey> keys_;
  std::set<Given> givens_;
  std::set<Start> starts_;
  std::set<Names> name_lists_;
};

}  // namespace env_vault
