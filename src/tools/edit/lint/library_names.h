#pragma once

#include <set>
#include <string>

namespace env_vault {

using NameSet = std::set<std::string, std::less<>>;

// Gives the NCCL_* and RCCL_* names among the constant strings of the library at `path`. The rest
// of the file has others, such as the enumerator NCCL_P2P in its debug information.
NameSet ParameterNamesIn(const std::string& path);

}  // namespace env_vault
