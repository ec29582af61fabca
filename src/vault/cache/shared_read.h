#pragma once

#include <optional>
#include <string_view>

#include "base/progress.h"
#include "base/result.h"
#include "secret/snapshot.h"

namespace env_vault {

// What one process got from the source, for the others on its node.
struct SharedRead {
  WallTime time;
  Duration time_left;  // The time to its deadline when it ended.
  Phase phase;         // The phase of a failure.
  Result<Snapshot> outcome;
};

WipedText EncodeSharedRead(const SharedRead& read);

// Applies the payload rules again, and gives nothing unless `text` is a whole read.
std::optional<SharedRead> DecodeSharedRead(std::string_view text);

}  // namespace env_vault
