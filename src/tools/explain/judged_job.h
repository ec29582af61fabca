#pragma once

#include <string>
#include <vector>

#include "tools/explain/verdict.h"

namespace env_vault {

// The verdicts on a job's runs.
struct JudgedJob {
  // `lost` is as for SortIntoRuns.
  static JudgedJob Of(std::string name, JobRecords records, int64_t lost);

  // Gives one of its runs as a job.
  JudgedJob Only(const Verdict& run) const { return {name, {run}, true}; }

  // The first of the worst.
  const Verdict& Worst() const;

  std::string name;
  std::vector<Verdict> runs;  // In the order in which they began.
  bool is_one_run = false;    // It is then named by that.
};

// The job must have a run.
std::string NameOfJob(const JudgedJob& job);
std::string DescribeOneJob(const JudgedJob& job);
std::string ListJobs(const std::vector<JudgedJob>& jobs);
std::string ListRuns(const std::vector<JudgedJob>& runs);
Json JobsAsJson(const std::vector<JudgedJob>& jobs);

}  // namespace env_vault
