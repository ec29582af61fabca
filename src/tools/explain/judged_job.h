#pragma once

#include <string>
#include <vector>

#include "tools/explain/verdict.h"

namespace env_vault {

// The verdicts on a job's runs.
struct JudgedJob {
  // `lost` is as for SortIntoRuns.
  static JudgedJob Of(std::string name, JobRecords records, int64_t lost);

  // The first of the worst.
  const Verdict& Worst() const;

  std::string name;
  std::set<int64_t> uids;
  std::vector<Verdict> runs;  // In the order in which they began.
};

// The job must have a run.
std::string NameOfJob(const JudgedJob& job);
std::string DescribeOneJob(const JudgedJob& job);
std::string ListJobs(const std::vector<JudgedJob>& jobs);
Json JobsAsJson(const std::vector<JudgedJob>& jobs);

}  // namespace env_vault
