#pragma once

#include <string>

#include "plugin/log.h"
#include "record/destination.h"
#include "record/format.h"
#include "settings/settings.h"

namespace env_vault {

// The writer of a process's records. It holds no descriptor between them.
class RecordSink {
 public:
  RecordSink(RecordDestination destination, const Settings& settings);

  const Launch& launch() const { return launch_; }

  // Appends the record as one line, or warns and gives false. That takes less than a second.
  bool Append(const Record& record, const Log& log) const;

 private:
  RecordDestination destination_;
  Launch launch_;
  std::string file_;
};

}  // namespace env_vault
