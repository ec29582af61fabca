#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/payload.h"
#include "vault/kv_reader.h"

namespace env_vault {

// All that one load gave.
struct Snapshot {
  std::vector<Layer> layers;
  std::optional<Duration> cache_age;  // Nothing if this process asked Vault itself.

  static Result<Snapshot> From(Result<std::vector<Layer>> layers,
                               std::optional<Duration> cache_age = std::nullopt);

  // Each name once, from the first layer that holds it.
  std::vector<const Entry*> Entries() const;

  // The paths with their versions, as NCCL_ENV_VAULT_PATH takes them.
  std::string Sources() const;
};

}  // namespace env_vault
