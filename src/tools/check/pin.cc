#include "base/console.h"
#include "job/load.h"
#include "tools/commands.h"

namespace env_vault {

Status RunPin(const Job& job) {
  const LoadResult load = Load(job, {Purpose::kNewest, SayProgress});
  if (!load.snapshot.ok()) return load.Failure();
  for (const Layer& layer : load.snapshot->layers) {
    if (layer.path.version == 0) return HasNoVersions(layer.path.path, "to pin");
  }
  return Print(FormatSecretPaths(load.snapshot->Paths()) + "\n");
}

}  // namespace env_vault
