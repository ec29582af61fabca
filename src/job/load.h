#pragma once

#include <functional>

#include "base/clock.h"
#include "base/progress.h"
#include "job/variables.h"
#include "secret/resolve.h"
#include "secret/snapshot.h"
#include "settings/settings.h"
#include "vault/client.h"

// The only way in, for the plugin and every command.
namespace env_vault {

struct LoadOptions {
  Purpose purpose = Purpose::kJob;
  Tracker::Listener listener = nullptr;
  // A step between good settings and the first read.
  std::function<Status(Settings&)> prepare;
  Clock* clock = &system_clock;
  // A stand-in for every source, with a layer for each path.
  std::optional<Snapshot> given;
};

// All that happened in one load.
struct LoadResult {
  Settings settings;
  std::string printable_paths;
  Progress progress;
  Result<Snapshot> snapshot = Snapshot();
  Node node;
  bool was_kept = false;  // A launcher or an init container had left the snapshot on this node.

  // After a failure, gives its line: "could not read secret/nccl: CAUSE".
  Error Failure() const { return Failure(snapshot.error()); }
  Error Failure(const Error& cause) const;
};

// Parses the settings and fetches the snapshot, within their deadline and on a thread of its own.
// Throws only std::bad_alloc.
LoadResult Load(const Job& job, const LoadOptions& options = {});

// The longest that one source may take.
Duration DeadlineOfLoad(const Settings& settings);

// The name of the folder in which this node's launchers of one job meet, or nothing if they cannot.
std::string SharedFolderName(const Settings& settings);
std::string HandOverFolderName(const Scheduling& scheduling, std::string_view id);

// For the commands that do more than load: logs in, and lends `task` a client. An error on the way
// there starts with what `failed` gives for the paths.
Status WithVault(const Job& job, const LoadOptions& options,
                 const std::function<std::string(const std::string& paths)>& failed,
                 const std::function<Status(Client&, const Settings&)>& task);

}  // namespace env_vault
