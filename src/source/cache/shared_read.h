#pragma once

#include <optional>
#include <string_view>

#include "base/progress.h"
#include "base/result.h"
#include "snapshot/snapshot.h"

namespace env_vault {

// This is what one process got from the source, for the others on its node.
struct SharedRead {
  WallTime time;
  Duration time_left;  // Its deadline was this far off when it ended.
  Stage stage;         // A failure came in this stage.
  Result<Snapshot> outcome;
};

WipedText EncodeSharedRead(const SharedRead& read);

// Applies the payload rules again, and gives nothing unless `text` is a whole read.
std::optional<SharedRead> DecodeSharedRead(std::string_view text);

}  // namespace env_vault
