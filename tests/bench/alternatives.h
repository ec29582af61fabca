// What operators use without the plugin, each at its fastest. Each must give all of `entries`
// from secret/nccl, and keeps its files in `folder`.
#pragma once

#include "bench/race.h"
#include "support/temp_dir.h"

namespace bench {

// `client` holds VAULT_ADDR, VAULT_CACERT and VAULT_TOKEN.
Contender VaultAgent(const Env& client, const Env& entries, const test_support::TempDir& folder);
Contender VaultKvGet(const Env& client, const Env& entries);
Contender CurlAndJq(const Env& client, const Env& entries, const test_support::TempDir& folder);

}  // namespace bench
