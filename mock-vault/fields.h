#pragma once

#include <optional>
#include <string>

#include "mock-vault/messages.h"

namespace mock_vault {

// The string members of a request's JSON object. An empty body has none. Empty if it is not JSON.
std::optional<Data> ParseFields(const std::string& body);

}  // namespace mock_vault
