#pragma once

#include "base/clock.h"
#include "base/progress.h"
#include "secret/snapshot.h"
#include "settings/settings.h"

namespace env_vault {

// Reads from the mirror of `settings`. A path or a pinned version that a sound mirror lacks gets a
// blank layer.
Result<Snapshot> ReadMirror(const Settings& settings, const Deadline& deadline, Tracker& tracker);

}  // namespace env_vault
