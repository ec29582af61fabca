#pragma once

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "load/access.h"
#include "settings/settings.h"
#include "vault/snapshot.h"

namespace env_vault {

// settings -> credential -> request -> reply -> validated entries, within `settings.timeout`.
// Gives every entry or none. Throws only std::bad_alloc.
Result<Snapshot> Load(const Settings& settings, Clock& clock, Reporter& reporter);

// The same from the request on, for a caller that reports on the stages.
Result<Snapshot> Load(const Settings& settings, const Access& access, const Deadline& deadline,
                      Reporter& reporter);

}  // namespace env_vault
