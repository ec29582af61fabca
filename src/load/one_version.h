#pragma once

#include "load/load.h"

// Launchers on several nodes read without talking to each other. Where the ranks cannot compare,
// all that they have to go by is the age of their version.
namespace env_vault {

// Gives the value of NCCL_ENV_VAULT_PINNED, which is empty if no layer has a version.
std::string PinsOf(const Snapshot& snapshot);

// Says whether a launcher on another node, if there is one, may have read another version.
bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now);

// Under a launcher, fails if `load`, which succeeded, has other data than the launcher read.
Status CheckLaunchersData(const LoadResult& load, const Variables& variables);

// The ten-minute rule, for a rank below a launcher that cannot compare, for the reason `why`. Fails
// if the job's nodes may not all have the data of `load`.
Status CheckOneVersion(const LoadResult& load, const Variables& variables, std::string_view why,
                       WallTime now);

// The same for the init container of one of several pods.
Status CheckOneVersionForPods(const LoadResult& load);

// Marks when each version was created, since a secret that is made again repeats its numbers.
void MarkCreationTimes(const Snapshot& snapshot, Note& note);

}  // namespace env_vault
