#pragma once

#include "settings/settings.h"
#include "snapshot/snapshot.h"
#include "source/vault/client.h"

namespace env_vault {

// Reads every layer, or none. It guesses the mount, and asks Vault for it only when the guess
// fails, so the usual read is one request.
Result<Snapshot> ReadLayers(const Client& client, const KvSettings& settings, Reporter& reporter);

}  // namespace env_vault
