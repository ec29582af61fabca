#pragma once

#include <string>

#include "base/result.h"
#include "settings/settings.h"

namespace env_vault {

inline constexpr std::string_view kRecordFileSuffix = ".jsonl";

// Gives how the names of a job's files start: JOB, or no-job. Then come .HOST.UID and the suffix.
std::string LabelOfJob(const std::string& job);

// Says whether it is JOB.HOST.UID.jsonl, and so holds one job's records.
bool IsNameOfRecordFile(std::string_view name);

// Where records go.
struct RecordDestination {
  enum Kind { kNowhere, kStderr, kNamedFolder, kDefaultFolder };

  // With no NCCL_ENV_VAULT_REPORT, only a job under a launcher has the default folder.
  static RecordDestination Of(const Settings& settings, bool is_launched);

  // Creates the folder if it is missing.
  Status MakeFolder() const;

  // The same for a launcher, which a folder that hangs may hold up for less than a second.
  bool MakeFolderInTime() const;

  // Removes old records from the default folder, at most once a day.
  void RemoveOld() const;

  Kind kind = kNowhere;
  std::string folder;  // Absolute, since the job may move.
};

}  // namespace env_vault
