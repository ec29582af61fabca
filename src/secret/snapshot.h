#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"
#include "base/text.h"
#include "secret/payload.h"
#include "settings/secret_path.h"

namespace env_vault {

// One secret, as it was read.
struct Layer {
  SecretPath path;  // With the version that was read.
  Payload payload;
  // What tells apart two versions of one number, as after a secret was deleted and made again.
  std::optional<WallTime> created;
  std::string mount;
  std::string name;                     // MOUNT/NAME, the same for every spelling of `path`.
  std::optional<WallTime> counts_from;  // Only from a mirror; 1970 for its first version.
  std::optional<WallTime> expires;      // When Vault will delete it.

  // The name and the value by which a hand-over's note knows this data.
  std::string VersionName() const { return Concat(name, "@", path.version); }
  std::string CreationText() const {
    return Concat(created.value_or(WallTime()).time_since_epoch().count());
  }

  bool IsNamedBy(std::string_view spelling) const {
    return WithoutApiForm(mount, spelling) == name;
  }
};

// All the layers of one load, the most specific first.
struct Snapshot {
  std::vector<Layer> layers;
  std::optional<Duration> cache_age;  // None if this process did the read itself.
  std::string outage;                 // Why the read is stale, or empty.

  std::vector<SecretPath> Paths() const {
    std::vector<SecretPath> paths;
    paths.reserve(layers.size());
    for (const Layer& layer : layers) paths.push_back(layer.path);
    return paths;
  }
};

}  // namespace env_vault
