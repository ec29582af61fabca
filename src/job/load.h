#pragma once

#include <functional>
#include <span>

#include "base/clock.h"
#include "base/progress.h"
#include "job/hand_over.h"
#include "secret/resolve.h"
#include "secret/snapshot.h"
#include "settings/settings.h"
#include "vault/client.h"

// The only way in, for the plugin and every command.
namespace env_vault {

struct LoadOptions {
  Purpose purpose = Purpose::kJob;
  Tracker::Listener listener = nullptr;
  Clock* clock = &system_clock;
  std::optional<Payload> file;  // The entries of Settings::file, unless the job folder has them.
};

// All that happened in one load.
struct LoadResult {
  Settings settings;
  std::string printable_paths;
  Progress progress;
  Result<Snapshot> snapshot = Snapshot();
  Node node;
  bool was_kept = false;     // A launcher or an init container had left the snapshot on this node.
  bool missed_kept = false;  // One should have, but its file could not be used.

  // Gives the value of NCCL_ENV_VAULT_PINNED, which is empty if no layer has a version.
  std::string Pins() const;

  // The layers that come from Vault or the mirror.
  std::span<const Layer> SecretLayers() const {
    return std::span(snapshot->layers).subspan(settings.FileLayers());
  }
  bool UsesVault() const;

  // After a failure, gives its line: "could not read secret/nccl: CAUSE".
  Error Failure() const { return Failure(snapshot.error()); }
  Error Failure(const Error& cause) const;
};

// Parses the settings and fetches the snapshot, within their deadline and on a thread of its own.
// Throws only std::bad_alloc.
LoadResult Load(const Job& job, const LoadOptions& options = {});

// The longest that one source may take.
Duration DeadlineOfLoad(const Settings& settings);

// For the commands that do more than load: logs in, and lends `task` a client. An error on the way
// there starts with what `failed` gives for the paths.
// `check` may refuse the settings first.
Status WithVault(const Job& job, Tracker::Listener listener,
                 const std::function<Status(const Settings&)>& check,
                 const std::function<std::string(const std::string& paths)>& failed,
                 const std::function<Status(Client&, const Settings&)>& task);

}  // namespace env_vault
