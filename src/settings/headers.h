#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

struct Header {
  std::string name;
  WipedText value;
};

// Reads VAULT_HEADERS, which is a JSON object of strings. An error continues a sentence that starts
// with that name, and quotes none of the text.
Result<std::vector<Header>> ParseHeaders(std::string_view text);

}  // namespace env_vault
