#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/sealing_key.h"
#include "secret/snapshot.h"
#include "settings/settings.h"

namespace env_vault {

// What a launcher leaves on a node for the life of a job. Its files are sealed with the hand-over's
// key, which only the job's processes have. Errors give the cause alone.
class KeptRead {
 public:
  KeptRead(std::string folder, WipedText key) : folder_(std::move(folder)), key_(std::move(key)) {}

  // The folder and key that a process has inherited, if any.
  static std::optional<KeptRead> Inherited(const HandOverSettings& settings);

  // Gives the snapshot only if it has just the paths and versions of `kv`.
  std::optional<Snapshot> Open(const KvSettings& kv, const Clock& clock) const;

  // Gives the file's path. `mount` is the setting of that name.
  Result<std::string> Keep(const Snapshot& snapshot, const std::string& mount) const;

  // Stores the bytes of the file that Keep wrote on another node.
  Status KeepCopy(const KvSettings& kv, std::string_view sealed) const;

  // The facts of this node's conf files, as written there. A container has other files.
  WipedText OpenFacts() const;
  Status KeepFacts(std::string_view lines) const;

 private:
  std::optional<CacheKey> KeyFor(std::string_view label) const;
  std::string PathOf(const CacheKey& key) const;
  std::optional<WipedText> Unseal(std::string_view label) const;
  Result<std::string> Seal(std::string_view label, std::string_view plain) const;
  Result<std::string> Store(const std::optional<CacheKey>& key,
                            const std::optional<std::string>& sealed) const;

  std::string folder_;
  WipedText key_;
};

}  // namespace env_vault
