#pragma once

#include <string_view>

#include "base/result.h"
#include "table/payload.h"

namespace env_vault {

// Reads NAME=value lines: by a shell's rules if the text or the file's name shows a shell profile,
// else as nccl.conf or a .env file.
Result<Payload> ReadLineFile(std::string_view text, std::string_view file_name);

}  // namespace env_vault
