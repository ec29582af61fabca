#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nccl/types.h"
#include "plugin/arena.h"
#include "plugin/chain.h"
#include "plugin/log.h"
#include "plugin/record_sink.h"

namespace env_vault {

// What the first init leaves for getEnv and finalize.
struct Delivery {
  Log log;
  ncclResult_t result = ncclSuccess;
  std::optional<Arena> table;  // None after a failure.
  NextPlugin next;
  // The table's names, but for those that are read from the environment, unseen.
  std::vector<std::string> watched_names;
  std::optional<RecordSink> records;  // Set if the record of init was written.
};

// Loads what the process environment asks for, starts the next plugin, builds the table, exports,
// tells the user, and writes the record.
Delivery Deliver(Caller caller) noexcept;

}  // namespace env_vault
