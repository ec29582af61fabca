#pragma once

#include <string>

#include "job/record/destination.h"
#include "job/record/format.h"
#include "plugin/log.h"
#include "settings/settings.h"

namespace env_vault {

// The writer of a process's records. It holds no descriptor between them.
class RecordSink {
 public:
  RecordSink(RecordDestination destination, const Settings& settings);

  const Scheduling& scheduling() const { return scheduling_; }

  // Appends the record as one line, or warns and gives false. That takes less than a second.
  bool Append(const Record& record, const Log& log) const;

 private:
  RecordDestination destination_;
  Scheduling scheduling_;
  std::string file_;
};

}  // namespace env_vault
