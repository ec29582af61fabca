#include "cli/explain/archive.h"

namespace env_vault {

const Start* Archive::KeepStart(Record& record) {
  Start start{std::move(record.library), std::move(record.outcome), std::move(record.error),
              std::move(record.layers),  std::move(record.digest),  std::move(record.private_mark)};
  start.settings.reserve(record.settings.size());
  for (Given& given : record.settings)
    start.settings.push_back(&*givens_.insert(std::move(given)).first);
  return &*starts_.insert(std::move(start)).first;
}

void Archive::Add(Record record) {
  Run::Key key{.requeue = record.requeue, .mpi_job = record.mpi_job, .restart = record.restart};
  if (key.mpi_job.empty()) key.step = record.step;
  Run& run = jobs_[record.job][key];
  const std::string* host = &*hosts_.insert(record.host).first;
  if (record.is_init) {
    run.records.push_back({record.rank, host, record.pid, KeepStart(record), std::move(record.time),
                           record.ranks.value_or(0)});
  } else {
    run.never_asked[{host, record.pid}] =
        &*name_lists_.emplace(record.never_asked.begin(), record.never_asked.end()).first;
  }
}

}  // namespace env_vault
