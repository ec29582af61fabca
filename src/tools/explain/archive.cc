#include "tools/explain/archive.h"

#include "compare/judgement.h"

namespace env_vault {

const Start* Archive::KeepStart(Record& record) {
  Start start{std::move(record.library), std::move(record.outcome), std::move(record.error),
              std::move(record.layers),  std::move(record.digest),  std::move(record.hardware)};
  start.settings.reserve(record.settings.size());
  for (Given& given : record.settings)
    start.settings.push_back(&*givens_.insert(std::move(given)).first);
  return &*starts_.insert(std::move(start)).first;
}

void Archive::Add(Record record, WallTime time) {
  auto& [name, job] = *jobs_.try_emplace(record.job).first;
  job.has_name = !name.empty();
  const std::string* host = &*hosts_.insert(record.host).first;
  const Writer writer = writers_.try_emplace({host, record.pid}, writers_.size()).first->second;
  if (record.event == Record::kCommunicator) {
    const auto& [id, rank, ranks, verdict, reason] = record.communicator;
    if (verdict == kDiffer) job.differences.push_back({writer, time});
    job.memberships.push_back({std::hash<std::string>()(id), writer,
                               static_cast<uint32_t>(std::chrono::system_clock::to_time_t(time)),
                               static_cast<uint32_t>(rank), static_cast<uint32_t>(ranks)});
  } else if (record.event == Record::kFinalize) {
    job.endings.push_back(
        {writer, time,
         &*name_lists_.emplace(record.never_asked.begin(), record.never_asked.end()).first});
  } else {
    const RunKey key{record.requeue, record.mpi_job.empty() ? record.step : std::nullopt,
                     record.mpi_job, record.restart,
                     record.meeting, record.launcher};
    of_source_.emplace_back(&name, job.processes.size());
    job.processes.push_back({writer, &*keys_.insert(key).first, host, record.pid, record.parent,
                             record.is_again, time, time, record.uid.value_or(-1),
                             KeepStart(record), std::move(record.places)});
  }
}

void Archive::EndSource(std::optional<WallTime> written) {
  for (; !of_source_.empty(); of_source_.pop_back()) {
    const auto& [name, at] = of_source_.back();
    WallTime& order = jobs_[*name].processes[at].order;
    if (written) written = order = std::min(order, *written - Duration(1));
    if (!newest_ || order > newest_->first) newest_ = {order, *name};
  }
}

}  // namespace env_vault
