#pragma once

#include <string_view>

#include "base/result.h"
#include "table/payload.h"

namespace env_vault {

bool LooksLikeJson(std::string_view text);

// Reads a flat object, by itself or within the reply to a read of KV version 1 or 2.
Result<Payload> ReadJsonFile(std::string_view text);

}  // namespace env_vault
