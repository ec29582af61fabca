#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "load/access.h"
#include "settings/settings.h"
#include "vault/snapshot.h"

namespace env_vault {

// One run of the plugin's loading code, with each stage that it got through.
struct Attempt {
  std::optional<Settings> settings;
  std::optional<Access> access;
  Result<Snapshot> snapshot = Snapshot();
};

Attempt AttemptLoad(const Environment& environment);

// What a job started from here would get.
struct Job {
  Settings settings;
  Snapshot snapshot;
};

Result<Job> LoadJob(const Environment& environment);

// The layers that have versions, as NCCL_ENV_VAULT_PINNED takes them.
std::string PinsOf(const Snapshot& snapshot);

// The entries that `env` and `exec` pass on. Names the others on stderr.
Result<std::vector<const Entry*>> EntriesToPass(const Job& job, const Environment& environment);

}  // namespace env_vault
