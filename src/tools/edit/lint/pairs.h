#pragma once

#include <vector>

#include "secret/payload.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Two entries that do not go together on some node. The finding is about the later one.
struct BadPair {
  const Entry* earlier;
  Finding finding;
};

// Finds entries that tie, and those that cancel each other.
std::vector<BadPair> FindBadPairs(const Payload& payload, bool is_rccl);

}  // namespace env_vault
