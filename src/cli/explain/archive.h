#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "record/format.h"

namespace env_vault {

// clang-tidy 14 takes the 0 in a defaulted <=> for a pointer.
// NOLINTBEGIN(modernize-use-nullptr)

// This is all that an init record says, but for who wrote it and when.
struct Start {
  auto operator<=>(const Start&) const = default;

  bool HasSecret() const { return outcome != kFellBack && outcome != kFailed; }

  std::string library;
  std::string outcome;
  std::string error;
  std::vector<LayerSeen> layers;
  std::string digest;
  PrivateMark private_mark;
  std::vector<const Given*> settings;
};

using Names = std::set<std::string>;

struct RankRecord {
  std::optional<int64_t> rank;
  const std::string* host;
  int64_t pid;
  const Start* start;
  std::string time;
  int64_t ranks;  // The launcher started this many.
};

// A run is one step of a job, between two restarts. Its ranks must agree.
struct Run {
  struct Key {
    auto operator<=>(const Key&) const = default;

    std::optional<int64_t> requeue;
    std::optional<int64_t> step;
    std::string mpi_job;  // It stands in place of the step.
    std::optional<int64_t> restart;
  };

  std::vector<RankRecord> records;
  std::map<std::pair<const std::string*, int64_t>, const Names*>
      never_asked;  // It goes by host and pid.
};

// NOLINTEND(modernize-use-nullptr)

using Runs = std::map<Run::Key, Run>;

// The archive holds records by job and run. Ranks mostly say the same, so it keeps each text once,
// and they point to it.
class Archive {
 public:
  void Add(Record record);

  // A job that has no name is "".
  std::map<std::string, Runs>& jobs() { return jobs_; }

 private:
  const Start* KeepStart(Record& record);

  std::map<std::string, Runs> jobs_;
  Names hosts_;
  std::set<Given> givens_;
  std::set<Start> starts_;
  std::set<Names> name_lists_;
};

}  // namespace env_vault
