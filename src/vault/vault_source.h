#pragma once

#include <memory>

#include "base/clock.h"
#include "base/progress.h"
#include "secret/source.h"
#include "settings/settings.h"
#include "vault/client.h"

namespace env_vault {

// Takes from this machine all that a read of Vault needs, and does not yet contact Vault. The
// arguments must outlive the source.
Result<std::unique_ptr<ShareableSource>> OpenVault(const Settings& settings,
                                                   const Deadline& deadline, Tracker& tracker);

// Lends `task` a client that has logged in. The process then ignores SIGPIPE.
Status WithVaultClient(const Settings& settings, Tracker& tracker,
                       const std::function<void(Client&)>& task);

}  // namespace env_vault
