#include "tools/explain/archive.h"

#include "base/text.h"
#include "compare/judgement.h"
#include "secret/parameters.h"

namespace env_vault {
namespace {

// The digest of 0.2.0 covers the private values too. So where the public ones are the same, it does
// the work of a mark.
void MarkByDigest(Record& record) {
  std::set<std::string> agreed;
  for (Given& given : record.settings) {
    if (!RanksMustAgree(given.name) || !HasNcclPrefix(given.name)) continue;
    if (given.is_secret) given.mark = record.digest;
    agreed.insert(Concat(given.name, "=", given.value.value_or("")));
  }
  record.key = Join(agreed, "\n");
}

}  // namespace

const Start* Archive::KeepStart(Record& record) {
  if (!record.parent) MarkByDigest(record);
  Start start{std::move(record.library),  std::move(record.outcome),
              std::move(record.error),    std::move(record.layers),
              std::move(record.digest),   std::move(record.key),
              std::move(record.hardware), !record.parent};
  start.settings.reserve(record.settings.size());
  for (Given& given : record.settings)
    start.settings.push_back(&*givens_.insert(std::move(given)).first);
  return &*starts_.insert(std::move(start)).first;
}

void Archive::Add(Record record, WallTime time) {
  JobRecords& job = jobs_[record.job];
  const std::string* host = &*hosts_.insert(record.host).first;
  if (record.event == Record::kCommunicator) {
    if (record.communicator.verdict == kDiffer) job.differences.push_back({host, record.pid, time});
    return;
  }
  if (record.event == Record::kFinalize) {
    job.endings.push_back(
        {host, record.pid, time,
         &*name_lists_.emplace(record.never_asked.begin(), record.never_asked.end()).first});
    return;
  }
  if (record.uid) job.uids.insert(*record.uid);
  if (!newest_ || time >= newest_->first) newest_ = {time, record.job};
  const RunKey key{record.requeue, record.mpi_job.empty() ? record.step : std::nullopt,
                   record.mpi_job, record.restart, record.meeting};
  job.processes.push_back({&*keys_.insert(key).first, host, record.pid, record.parent,
                           record.is_again, time, KeepStart(record), std::move(record.places)});
}

}  // namespace env_vault
