#pragma once

#include <memory>

#include "base/clock.h"
#include "base/progress.h"
#include "secret/source.h"
#include "settings/settings.h"

namespace env_vault {

// Gives a source that fetches from `source`, unless another process on this node has just done so
// or is doing so. Then it takes that one's outcome, good or bad. Trouble with the cache itself is
// only a warning.
std::unique_ptr<Source> WithNodeCache(std::unique_ptr<ShareableSource> source,
                                      const CacheSettings& settings, const Deadline& deadline,
                                      Tracker& tracker);

}  // namespace env_vault
