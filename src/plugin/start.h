#pragma once

#include <optional>

#include "nccl/types.h"
#include "plugin/log.h"
#include "table/arena.h"

namespace env_vault {

// What the first init came to.
struct Started {
  ncclResult_t result = ncclSuccess;
  std::optional<Arena> table;  // Nothing after a failure.
};

// Loads what the process environment asks for, and tells the user how that went.
Started Start(const Log& log) noexcept;

}  // namespace env_vault
