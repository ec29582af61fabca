#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "settings/settings.h"

namespace env_vault {

struct KvMount {
  std::string path;
  int version = 2;
};

// Where in Vault's API a secret is read.
struct KvLocation {
  std::string api_path;
  int version = 2;
  std::string mount;
  std::string name;  // MOUNT/NAME, however the user spelt it.

  bool operator==(const KvLocation&) const = default;
};

// Where the settings do not say, the guess is that the first segment is a KV v2 mount.
KvMount GuessMount(const KvSettings& settings, std::string_view full_path);

// Gives the mount in a reply of sys/internal/ui/mounts, if it holds `full_path`.
std::optional<KvMount> ReadMount(const Json& reply, std::string_view full_path);

// `mount` must hold `full_path`. With `accept_api_form`, MOUNT/data/NAME is the secret NAME.
KvLocation Locate(const KvMount& mount, std::string_view full_path, bool accept_api_form);

bool Holds(const KvMount& mount, std::string_view full_path);

}  // namespace env_vault
