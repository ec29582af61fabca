#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/reader.h"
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

  bool operator==(const KvLocation&) const = default;
};

// The path as Vault knows it: behind NCCL_ENV_VAULT_MOUNT, if that is set.
std::string FullPath(const KvSettings& settings, std::string_view path);

// The mount that the settings give; what they leave open is the first segment, as KV v2.
KvMount GuessMount(const KvSettings& settings, std::string_view full_path);

// The mount in an answer of sys/internal/ui/mounts, if it holds `full_path`.
std::optional<KvMount> ReadMount(const Json& reply, std::string_view full_path);

// `mount` must hold `full_path`. With `accept_api_form`, MOUNT/data/NAME is the secret NAME.
KvLocation Locate(const KvMount& mount, std::string_view full_path, bool accept_api_form);

bool Holds(const KvMount& mount, std::string_view full_path);

}  // namespace env_vault
