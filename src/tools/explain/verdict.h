#pragma once

#include <string>
#include <vector>

#include "tools/explain/rank_set.h"
#include "tools/explain/ties.h"

namespace env_vault {

inline constexpr std::string_view kRunIdPrefix = "run-";

// From the best to the worst.
enum class State { kOk, kDiffers, kUnsure, kFault };

inline bool Passes(State state) { return state <= State::kDiffers; }

// A name that has two meanings in a run. Null is unset.
struct Disagreement {
  std::string_view name;
  const Given* own;
  const Given* usual;
  bool breaks;
};

// Ranks that have the same versions, library and tuning, and that all got the secret or all ended
// alike without it.
struct Group {
  bool IsBroken() const;

  const Start* start;  // The start of its lowest rank.
  RankSet ranks;
  std::set<std::string_view> hosts;
  std::map<std::string_view, int64_t> outcomes;
  std::map<std::string_view, RankSet> errors;
  std::map<std::vector<LayerSeen>, RankSet> layers;  // Ranks may have layers of their own.
  // For each path that differs: this group's version, and the one that most ranks had.
  std::vector<std::pair<const LayerSeen*, const LayerSeen*>> other_versions;
  bool has_other_library = false;
  std::vector<Disagreement> disagreements;  // With the first group.
};

// What the records of one run show. It points into the archive.
struct Verdict {
  static Verdict On(Run run);

  std::string id;
  State state = State::kOk;
  std::string doubt;  // Why it is unsure, and what would settle it.
  RunKey key;
  WallTime time;   // Of its first record.
  WallTime order;  // Of its last process, as in Process.
  std::set<int64_t> uids;
  std::set<const Start*> starts;
  // The usual one comes first, and the others are held to it. The broken ones come next.
  std::vector<Group> groups;
  std::map<LayerSeen, RankSet> layers;
  RankSet present;
  RankSet missing;
  RankSet saw_difference;            // In a communicator.
  std::map<int64_t, RankSet> sizes;  // The ranks, by how many they were told that there are.
  bool has_contradiction = false;    // There are two sizes, or a rank beyond its size.
  std::map<std::string_view, RankSet> libraries;
  std::vector<std::pair<const Given*, RankSet>> settings;  // By name, the most common first.
  std::vector<std::string_view> uncompared;  // Tuning names whose values the records hide.
  Names never_asked;  // No rank that had one of these, and that ended, asked for it.
  bool has_ended = false;
};

}  // namespace env_vault
