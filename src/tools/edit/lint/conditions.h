#pragma once

#include <string_view>

#include "secret/condition.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Finds a name that only looks as if it had conditions, and conditions that no node can meet.
Problem BadCondition(std::string_view name);

bool NamesOneHost(const EntryName& name);

// Finds a parameter that ranks must agree on, and that depends on the host.
Problem SplitsRanks(std::string_view name);

}  // namespace env_vault
