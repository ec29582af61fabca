#include "load/snapshot.h"

#include <set>

#include "base/text.h"

namespace env_vault {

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
  std::vector<std::string> sources;
  sources.reserve(layers.size());
  for (const Layer& layer : layers) sources.push_back(FormatSecretPath(layer.source));
  return Join(sources, ",");
}

}  // namespace env_vault
