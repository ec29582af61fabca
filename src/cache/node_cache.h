#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "settings/settings.h"
#include "vault/snapshot.h"

namespace env_vault {

using FetchLayers = std::function<Result<std::vector<Layer>>()>;

// Calls `fetch`, unless another process on this node has just done so or is doing so; then it
// takes that one's outcome, good or bad. Processes share if their `identity` is the same.
// Trouble with the cache itself is a warning and a call of `fetch`.
Result<Snapshot> ReadThroughCache(const Settings& settings, std::string_view identity,
                                  const FetchLayers& fetch, const Deadline& deadline,
                                  Reporter& reporter);

}  // namespace env_vault
