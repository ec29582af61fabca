#pragma once

#include <optional>
#include <string>

#include "base/sealing_key.h"
#include "secret/snapshot.h"
#include "settings/settings.h"

namespace env_vault {

// Where a launcher or a pod's init container leaves its read for the processes of its job, with the
// settings that they might lack. Errors give the cause alone.
class JobFolder {
 public:
  JobFolder(std::string path, std::string_view key) : path_(std::move(path)), key_(key) {}

  // Only the pod mounts this one, so it needs no key. The seal still shows damage.
  static JobFolder OfPod(std::string path) { return {std::move(path), ""}; }

  // The one that a process with these variables has been given, if any.
  static std::optional<JobFolder> Inherited(const Environment& environment, Purpose purpose);

  const std::string& path() const { return path_; }
  std::string ReadFileName() const { return FileName(".read"); }

  Result<Snapshot> Read(const Clock& clock) const;
  Result<Environment> ReadSettings() const;

  // Gives the snapshot in the bytes of another node's file.
  Result<Snapshot> Open(std::string_view sealed, const Clock& clock) const;

  // The settings come last, so a folder that has them is whole.
  Status Write(const Snapshot& snapshot, const Environment& settings, mode_t mode = 0600) const;

 private:
  std::string FileName(std::string_view suffix) const;

  std::string path_;
  SealingKey key_;
};

// Gives this user's folder for this job, and creates it. It tries the `inherited` one first.
Result<std::string> MakeJobFolder(const Environment& environment, const std::string& inherited);

// Gives a key that cannot be guessed, but is the same for each launcher that writes this into that
// folder. So a thousand launches of one version leave one read, and none need know of another's
// end.
std::string KeyForRead(const std::string& folder, const Snapshot& snapshot,
                       const Environment& settings);

// Keeps this user's job folders beside `folder` to a limit, by removing what was used longest ago.
void TrimJobFolders(const std::string& folder);

}  // namespace env_vault
