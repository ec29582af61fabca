#pragma once

#include <map>
#include <string>

#include "cli/lint/finding.h"
#include "snapshot/condition.h"
#include "snapshot/payload.h"

namespace env_vault {

// Finds a name that only looks as if it had conditions, and conditions that no node can meet.
Problem BadCondition(std::string_view name);

bool NamesOneHost(const EntryName& name);

// Gives the entry of `name` that has the conditions of `entry`, or else the plain one, or null.
const Entry* FindBeside(const Payload& payload, const Entry& entry, std::string_view name);

// Finds a parameter that ranks must agree on, and that depends on the host.
Problem SplitsRanks(std::string_view name);

// Gives each entry that ties with another wherever it applies, by its name.
std::map<std::string, Finding> FindTies(const Payload& payload);

}  // namespace env_vault
