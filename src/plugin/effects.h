#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/reporter.h"
#include "settings/environment.h"
#include "settings/settings.h"
#include "table/table.h"

// How a table meets the process environment. Telling that is how a user learns whether a setting
// applied.
namespace env_vault {

// Reports where the two differ and which wins. Returns the entries that EXPORT adds to it.
std::vector<Table::Item> MeetEnvironment(const Table& table, const Settings& settings,
                                         const Environment& environment, Reporter& reporter);

// "`heading`: A, B, C", over as many lines as NCCL's logger needs; none if there is no name.
std::vector<std::string> ListNames(std::string_view heading,
                                   const std::vector<std::string_view>& names);

}  // namespace env_vault
