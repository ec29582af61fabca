#pragma once

#include <string>
#include <vector>

#include "tools/explain/archive.h"

// Processes are of one run if a fact ties them: a communicator, a scheduler's step, where their
// ranks meet, their launcher, or their parent. A fact that two processes of one rank share ties
// none.
namespace env_vault {

// The processes that were started together. They must agree.
struct Run {
  std::vector<Process> processes;  // By time. There is at least one.

  std::string doubt;          // Why a fault could be hidden, and what would settle it.
  std::string excuse;         // The same, for why a difference or a missing rank may be no fault.
  bool may_be_mixed = false;  // Some of them may be another run's, so a difference shows nothing.
  bool may_have_others = false;  // A rank with no record here may be there all the same.
};

// `lost` records may be the job's, and unreadable.
std::vector<Run> SortIntoRuns(JobRecords job, int64_t lost);

}  // namespace env_vault
