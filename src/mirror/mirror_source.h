#pragma once

#include <functional>
#include <memory>

#include "base/clock.h"
#include "base/progress.h"
#include "secret/source.h"
#include "settings/settings.h"

namespace env_vault {

// Fetches the layers that the settings it is given name.
using FetchRest = std::function<Result<Snapshot>(const Settings&)>;

// Gives a source that reads from the mirror of `settings`. It calls `fetch_rest` only for the paths
// and pinned versions that a sound mirror lacks. The arguments must outlive the source.
std::unique_ptr<Source> OpenMirror(const Settings& settings, FetchRest fetch_rest,
                                   const Deadline& deadline, Tracker& tracker);

}  // namespace env_vault
