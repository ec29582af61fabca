#pragma once

#include <optional>
#include <vector>

#include "nccl/types.h"
#include "plugin/log.h"
#include "settings/settings.h"
#include "table/arena.h"
#include "table/table.h"

namespace env_vault {

// What the first init came to.
struct Started {
  Log log;
  ncclResult_t result = ncclSuccess;
  std::optional<Arena> table;  // Nothing after a failure.
  Precedence precedence = Precedence::kVault;
  std::vector<Table::Item> exported;
};

// Loads what the process environment asks for, and tells the user how that went.
Started Start(ncclDebugLogger_t logger) noexcept;

}  // namespace env_vault
