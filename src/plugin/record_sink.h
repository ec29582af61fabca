#pragma once

#include <string>

#include "json/json.h"
#include "plugin/log.h"
#include "settings/settings.h"

namespace env_vault {

// This is where a process's records go. It holds no descriptor between them.
class RecordSink {
 public:
  // `settings` must have a report.
  explicit RecordSink(const Settings& settings);

  const Launch& launch() const { return launch_; }

  // Appends the record as one line, or warns and gives false. That takes less than a second.
  bool Append(const Json& record, const Log& log) const;

 private:
  Launch launch_;
  std::string folder_;  // It is absolute, since the job may move. It is empty for stderr.
  std::string file_;
};

}  // namespace env_vault
