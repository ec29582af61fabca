#pragma once

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "settings/settings.h"
#include "vault/snapshot.h"

namespace env_vault {

// settings -> credential -> request -> reply -> validated entries, within `settings.timeout`.
// Gives every entry or none. Throws only std::bad_alloc.
Result<Snapshot> Load(const Settings& settings, Clock& clock, Reporter& reporter);

}  // namespace env_vault
