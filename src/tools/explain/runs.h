#pragma once

#include <string>
#include <vector>

#include "tools/explain/archive.h"

namespace env_vault {

// The processes that one start of a launcher made, as far as the records tell. They must agree.
struct Run {
  RunKey key;
  std::vector<Process> processes;  // By time. There is at least one.

  std::string doubt;          // Why a fault could be hidden, and what would settle it.
  std::string excuse;         // The same, for why a difference or a missing rank may be no fault.
  bool may_be_mixed = false;  // Some of them may be another run's, so a difference shows nothing.
  bool may_have_others = false;   // A rank with no record here may be there all the same.
  bool may_lack_earlier = false;  // What it lacks may be missing from the run before instead.
};

// Gives the runs in the order in which they began. `lost` records may be the job's, and unreadable.
std::vector<Run> SortIntoRuns(JobRecords job, int64_t lost);

}  // namespace env_vault
