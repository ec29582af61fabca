#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

inline constexpr size_t kMaxLayers = 8;

// A secret as the user names it.
struct SecretPath {
  std::string path;     // Unescaped, and without stray slashes.
  int64_t version = 0;  // 0 for the newest, and on KV v1.

  bool operator==(const SecretPath&) const = default;
};

// Drops stray slashes and outer spaces, and refuses what would not reach Vault as written.
Result<std::string> ParseVaultPath(std::string_view text);

// PATH or PATH@N, where a backslash escapes a comma, an @ or itself.
Result<SecretPath> ParseSecretPath(std::string_view text);

// The reverse of ParseSecretPath.
std::string FormatSecretPath(const SecretPath& secret);

// The same for a list, separated by commas.
Result<std::vector<SecretPath>> ParseSecretPaths(std::string_view text);
std::string FormatSecretPaths(const std::vector<SecretPath>& secrets);

// A list in which every path has a version.
Result<std::vector<SecretPath>> ParsePins(std::string_view text);

// Gives each unpinned path the version that `pins` list for it, if they do. A pin also
// counts if it differs only in the API form, or in starting with `mount`.
void ApplyPins(const std::vector<SecretPath>& pins, std::string_view mount,
               std::vector<SecretPath>& secrets);

// Whether the list in `text` tries to pin a version, even if it does not parse.
bool MentionsPin(std::string_view text);

}  // namespace env_vault
