#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/load.h"
#include "tools/commands.h"

namespace env_vault {

Status RunPin(const Job& job) {
  const LoadResult load = Load(job, {Purpose::kNewest, SayProgress});
  if (!load.snapshot.ok()) return load.Failure();
  const std::vector<SecretPath> pins = load.snapshot->Paths();
  for (const SecretPath& pin : pins) {
    if (pin.version != 0) continue;
    return BadSetting(Concat(Printable(pin.path), " is on a KV v1 mount, which keeps no versions ",
                             "to pin; run `vault kv enable-versioning` on it"));
  }
  return Print(FormatSecretPaths(pins) + "\n");
}

}  // namespace env_vault
