#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace env_vault {

inline constexpr size_t kMaxLayers = 8;

// A secret as the user names it.
struct SecretPath {
  std::string path;     // Unescaped, with no stray slashes.
  int64_t version = 0;  // 0 for the newest, and on KV v1.

  bool operator==(const SecretPath&) const = default;
};

// Drops stray slashes and outer spaces, and rejects what would not reach Vault as written.
Result<std::string> ParseVaultPath(std::string_view text);

// Reads PATH or PATH@N, where a backslash escapes a comma, an @ or itself.
Result<SecretPath> ParseSecretPath(std::string_view text);
std::string FormatSecretPath(const SecretPath& secret);

// The same for a list that commas separate.
Result<std::vector<SecretPath>> ParseSecretPaths(std::string_view text);
std::string FormatSecretPaths(const std::vector<SecretPath>& secrets);

// Reads a list in which every path has a version.
Result<std::vector<SecretPath>> ParsePins(std::string_view text);

// Gives the path as Vault knows it. `mount` is the setting of that name, which may be empty.
std::string FullPath(std::string_view mount, std::string_view path);

// Gives MOUNT/NAME for MOUNT/data/NAME, which is how the API of a KV v2 `mount` spells it.
std::string WithoutApiForm(std::string_view mount, std::string_view path);

// The error for what needs versions of a secret on a KV v1 mount.
Error HasNoVersions(std::string_view path, std::string_view needed_for);

struct AppliedPins {
  bool lists_one = false;  // Whether the pins list any of the paths.
  // By the index of its path, each pin that was taken although it differs by a data/ segment. Only
  // the mount can tell whether the two name one secret.
  std::map<size_t, std::string> in_doubt;
};

// Gives each unpinned path the version that `pins` list for it, if they do. A pin may start with
// `mount`, the setting of that name.
AppliedPins ApplyPins(const std::vector<SecretPath>& pins, std::string_view mount,
                      std::vector<SecretPath>& secrets);

// Says whether the list in `text` tries to pin a version, even if it does not parse.
bool MentionsPin(std::string_view text);

}  // namespace env_vault
