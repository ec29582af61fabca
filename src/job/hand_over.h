#pragma once

#include <string>
#include <string_view>

#include "job/job.h"
#include "secret/resolve.h"

// A launcher's values lie in the environment among the user's and the program's, and travel to
// other nodes with them. Its marks tell them apart.
namespace env_vault {

// After `has_met_profile`, a variable that has changed since the launcher is an image's or a
// login's, and not the program's.
Variables VariablesOf(const Job& job, const HandOver& hand_over, const Result<Snapshot>& snapshot,
                      bool has_met_profile = false);

// Gives `process` as it would be had there been no launcher.
Environment WithoutHandOver(const Environment& process, const HandOver& hand_over);

// Says whether another variable may hold the value of `name`, or a digest of it.
bool MayBeCopied(std::string_view name);

void MarkVariable(Marks::Kind kind, std::string_view name, std::string_view value,
                  HandOver& hand_over);

// Marks the settings with which `job` chose its data. Vault's own count only if it `uses_vault`.
void MarkSource(const Job& job, bool uses_vault, NodeNote& node);

// Says whether the user has changed one of those since.
bool AsksForOtherData(const Job& job, const NodeNote& node);

// Gives what NodeNote::origin is on this node.
std::string OriginOf(std::string_view note, const Settings& settings);

}  // namespace env_vault
