#pragma once

#include "secret/snapshot.h"
#include "settings/settings.h"
#include "vault/client.h"
#include "vault/kv_layout.h"

namespace env_vault {

// Reads every layer, or none. It guesses the mount, and asks Vault for it only when the guess
// fails, so the usual read is one request.
Result<Snapshot> ReadLayers(const Client& client, const KvSettings& settings, Tracker& tracker);

// Asks for that version, or with 0 for the newest. A reply that holds another is an error.
Result<Reply> GetVersion(const Client& client, const std::string& api_path, int64_t version);

// Gives the reply for the newest version, whatever it says, and sets `location` to where it came
// from.
Result<Reply> FindSecret(const Client& client, const KvSettings& settings, const std::string& path,
                         KvLocation& location);

}  // namespace env_vault
