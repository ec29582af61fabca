#pragma once

#include <optional>
#include <string>

#include "mock-vault/messages.h"

namespace mock_vault {

// The string members of a request's JSON object. An empty body has none. Empty if it is not JSON.
std::optional<Data> ParseFields(const std::string& body);

struct KvWrite {
  Data data;
  std::optional<long> cas;
};

// Reads the body of a KV v2 write. It gives nothing if there are no entries, and keeps only text.
std::optional<KvWrite> ParseKvWrite(const std::string& body);

}  // namespace mock_vault
