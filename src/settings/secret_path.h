#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace env_vault {

// A secret as the user names it.
struct SecretPath {
  std::string path;     // Unescaped, and without stray slashes.
  int64_t version = 0;  // 0 for the newest, and on KV v1.

  bool operator==(const SecretPath&) const = default;
};

// Drops stray slashes, and refuses what would not reach Vault as written.
Result<std::string> ParseVaultPath(std::string_view text);

// PATH or PATH@N, where a backslash escapes a comma, an @ or itself.
Result<SecretPath> ParseSecretPath(std::string_view text);

// The reverse of ParseSecretPath.
std::string FormatSecretPath(const SecretPath& secret);

// Whether `text` tries to pin a version, even if it does not parse.
bool MentionsPin(std::string_view text);

}  // namespace env_vault
