#pragma once

#include <string>

#include "base/console.h"
#include "job/decision.h"
#include "job/job.h"
#include "launch/probe.h"

namespace env_vault {

// Gives what a job that was started from here would find, and says the conf files' warnings.
Job DescribeJob(const JobLibrary& library);

// Does the same for the library that --nccl names. An empty name is an unknown library.
Result<Job> DescribeJob(const std::string& library_name);

// What that job would get. The decision points into the other two.
struct Outlook {
  LoadResult load;
  Variables variables;
  Result<Decision> decision;
};

// Both print the warnings. `has_met_profile` is as for VariablesOf.
Outlook Foresee(const Job& job, Deliverer deliverer, LoadResult load, bool has_met_profile = false);
inline Outlook Foresee(const Job& job, Deliverer deliverer) {
  return Foresee(job, deliverer, Load(job, {.listener = SayProgress}));
}

// Names the entries that a command does not pass on, and that no plugin will deliver in its place.
void SayWhatStaysOut(const Resolution& resolution, Deliverer deliverer);

}  // namespace env_vault
