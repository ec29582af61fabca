#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace env_vault {

// This is a copy of the variables, which other threads cannot change under us.
using Environment = std::map<std::string, std::string>;

Environment CopyProcessEnvironment();

std::optional<std::string_view> FindVariable(const Environment& environment, std::string_view name);

}  // namespace env_vault
