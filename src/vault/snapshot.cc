#include "vault/snapshot.h"

#include <set>

namespace env_vault {

Result<Snapshot> Snapshot::From(Result<std::vector<Layer>> layers,
                                std::optional<Duration> cache_age) {
  if (!layers.ok()) return layers.error();
  return Snapshot{std::move(*layers), cache_age};
}

std::vector<const Entry*> Snapshot::Entries() const {
  std::vector<const Entry*> entries;
  std::set<std::string_view> seen;
  for (const Layer& layer : layers) {
    for (const Entry& entry : layer.payload.entries()) {
      if (seen.insert(entry.name).second) entries.push_back(&entry);
    }
  }
  return entries;
}

std::string Snapshot::Sources() const {
  std::vector<SecretPath> sources;
  sources.reserve(layers.size());
  for (const Layer& layer : layers) sources.push_back(layer.source);
  return FormatSecretPaths(sources);
}

}  // namespace env_vault
