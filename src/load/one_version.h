#pragma once

#include "load/load.h"

// Launchers on several nodes read without talking to each other. They get the same version unless
// one was written while they started, and each can see that from the version's age.
namespace env_vault {

// Gives the value of NCCL_ENV_VAULT_PINNED, which is empty if no layer has a version.
std::string PinsOf(const Snapshot& snapshot);

// Says whether a launcher on another node, if there is one, may have read another version.
bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now);

// Under a launcher, fails if the job's nodes may not all have the data of `load`, which succeeded.
Status CheckOneVersion(const LoadResult& load, const Variables& variables, WallTime now);

// The same for the init container of one of several pods.
Status CheckOneVersionForPods(const LoadResult& load);

// Marks when each version was created, since a secret that is made again repeats its numbers.
void MarkCreationTimes(const Snapshot& snapshot, Note& note);

}  // namespace env_vault
