#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.h"
#include "nccl/types.h"
#include "plugin/arena.h"
#include "plugin/chain.h"
#include "plugin/log.h"
#include "plugin/record_sink.h"

namespace env_vault {

// What the first init leaves for getEnv, the comparison and finalize.
struct Delivery {
  Log log;
  ncclResult_t result = ncclSuccess;
  std::optional<Arena> table;  // None after a failure.
  NextPlugin next;
  // The table's names, but for those that are read from the environment, unseen.
  std::vector<std::string> watched_names;
  std::optional<RecordSink> records;        // Set if the record of init was written.
  CompareMode compare = CompareMode::kOff;  // Until the settings are known.
  FromSecret from_secret;
  int64_t differing = 0;      // The communicators so far whose ranks differed,
  int64_t communicators = 0;  // and the others.
};

// Loads what the process environment asks for, starts the next plugin, builds the table, exports,
// tells the user, and writes the record.
Delivery Deliver(Caller caller) noexcept;

// For a further copy of the library, which has read the conf files anew.
void DropFallbackAgain(const Caller& caller) noexcept;

// Tells the user what the comparison found, and adds it to the record.
void ReportCommunicator(const NewCommunicator& communicator, const Judgement& judgement,
                        Delivery& delivery);

}  // namespace env_vault
