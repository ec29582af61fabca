#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"
#include "vault/kv_reader.h"

namespace env_vault {

// What one process learned from Vault, for the others on its node.
struct Record {
  WallTime time;
  Result<std::vector<Layer>> outcome;
};

Secret EncodeRecord(const Record& record);

// `paths` are those of the request, which a record does not repeat. The payload rules are applied
// again. Nothing if `text` is not a record of as many layers.
std::optional<Record> DecodeRecord(std::string_view text, const std::vector<SecretPath>& paths);

}  // namespace env_vault
