#pragma once

#include <functional>

#include "base/clock.h"
#include "base/progress.h"
#include "secret/snapshot.h"
#include "settings/settings.h"

namespace env_vault {

// A read whose outcome the node cache can give to other processes.
struct ShareableRead {
  // All that can change the outcome, with the credential's bytes. Those may be rotated, even during
  // the read.
  std::function<WipedText()> identity;
  std::function<Result<Snapshot>()> fetch;
  bool is_pinned;  // It gives the same on every node and at any time.
};

// Does the read, unless another process on this node has just done so or is doing so. Then it takes
// that one's outcome, good or bad. Trouble with the cache itself is only a warning.
Result<Snapshot> ReadThroughCache(const ShareableRead& source, const CacheSettings& settings,
                                  const Deadline& deadline, Tracker& tracker);

}  // namespace env_vault
