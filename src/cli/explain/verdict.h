#pragma once

#include <string>
#include <vector>

#include "cli/explain/archive.h"
#include "cli/explain/rank_set.h"

namespace env_vault {

// A name has two values here. Null is unset.
struct Disagreement {
  std::string_view name;
  const Given* own;
  const Given* usual;
};

// A group is the ranks that have the same versions and digest, and all got the secret or all ended
// alike without it.
struct Group {
  const Start* start;          // This is its lowest rank's.
  std::string private_values;  // A label, the same for ranks that are taken to have the same.
  RankSet ranks;
  std::set<std::string_view> hosts;
  std::map<std::string_view, int64_t> outcomes;
  std::map<std::string_view, RankSet> errors;
  std::map<std::vector<LayerSeen>, RankSet> layers;  // Ranks may have layers of their own.
  // Each has its own version of a path, and the one that most ranks had.
  std::vector<std::pair<const LayerSeen*, const LayerSeen*>> other_versions;
  std::vector<Disagreement> disagreements;  // These are with the first group.
};

// This is what the records of one run show. It points into the archive.
struct Verdict {
  // It sorts the run's records.
  static Verdict On(Run& run);

  bool IsSound() const {
    return groups.size() == 1 && groups[0].start->HasSecret() && missing.size() == 0;
  }

  std::string time;  // This is of its first record.
  // The largest that got the usual versions comes first, and the others are held to it. There is at
  // least one.
  std::vector<Group> groups;
  std::map<LayerSeen, RankSet> layers;
  RankSet present;
  RankSet missing;
  RankSet repeated;  // These started NCCL more than once.
  std::map<std::string_view, RankSet> libraries;
  std::vector<std::pair<const Given*, RankSet>>
      settings;       // They go by name, the most common first.
  Names never_asked;  // No rank that had one of these, and that ended, asked for it.
  bool has_ended = false;
};

}  // namespace env_vault
