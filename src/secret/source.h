#pragma once

#include "base/result.h"
#include "base/wiping.h"
#include "secret/snapshot.h"

namespace env_vault {

// Where a snapshot comes from.
class Source {
 public:
  virtual ~Source() = default;

  // Gives every layer, or none.
  virtual Result<Snapshot> Fetch() = 0;
};

// A source whose outcome the node cache can give to other processes.
class ShareableSource : public Source {
 public:
  // All that can change the outcome of Fetch, with the credential's bytes. Those may be rotated,
  // even during Fetch.
  virtual WipedText Identity() const = 0;

  // The same, but alike for all spellings of a secret, and therefore for a few other secrets too.
  virtual WipedText LooseIdentity() const = 0;

  // Says whether a snapshot of that loose identity is one that Fetch could give. If so, it gets the
  // spelling of this source.
  virtual bool Claim(Snapshot& snapshot) const = 0;

  // Says whether Fetch names versions, and so gives the same on every node and at any time.
  virtual bool IsPinned() const = 0;
};

}  // namespace env_vault
