#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace env_vault {

// Gives one text for all values that the reader of `name` takes alike, or nothing for one that it
// takes as unset.
std::optional<std::string> MeaningOf(std::string_view name, const char* value, bool is_rccl);

}  // namespace env_vault
