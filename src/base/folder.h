#pragma once

#include <fcntl.h>

#include <string>
#include <vector>

#include "base/result.h"

namespace env_vault {

// The names in a folder, without "." and "..", in no order. A relative path starts at `parent`.
Result<std::vector<std::string>> ListFolder(const std::string& path, int parent = AT_FDCWD);

}  // namespace env_vault
