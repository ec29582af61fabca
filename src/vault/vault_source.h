#pragma once

#include "base/clock.h"
#include "base/progress.h"
#include "secret/snapshot.h"
#include "settings/settings.h"
#include "vault/client.h"

namespace env_vault {

// Reads every layer or none, through the node cache if the settings name one. Call it on a worker.
Result<Snapshot> ReadVault(const Settings& settings, const Deadline& deadline, Tracker& tracker);

// Lends `task` a client that has logged in. The process then ignores SIGPIPE.
Status WithVaultClient(const Settings& settings, Tracker& tracker,
                       const std::function<void(Client&)>& task);

}  // namespace env_vault
