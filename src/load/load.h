#pragma once

#include "base/clock.h"
#include "base/progress.h"
#include "settings/settings.h"
#include "snapshot/snapshot.h"

namespace env_vault {

// This is all that happened in one load.
struct LoadResult {
  Settings settings;
  Progress progress;
  Result<Snapshot> snapshot = Snapshot();
  Facts facts;  // These are the ones that the snapshot uses and the settings do not give.

  // After a failure, gives its line: "could not read secret/nccl: CAUSE".
  Error Failure() const { return Failure(snapshot.error()); }
  Error Failure(const Error& cause) const;
};

// Parses the settings and fetches the snapshot, within their deadline and on a thread of its own.
// The plugin and every command come in here. It throws only std::bad_alloc.
LoadResult Load(const Environment& environment, Reporter::Listener listener = nullptr,
                Clock& clock = system_clock);

}  // namespace env_vault
