#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job.h"
#include "cli/job_environment.h"

namespace env_vault {

Status RunPin() {
  // A job submitted from inside another inherits both, and must get today's versions.
  JobEnvironment environment;
  environment.Unset("NCCL_ENV_VAULT_PINNED");
  environment.Unset("NCCL_ENV_VAULT_CACHE_DIR");
  const Result<Job> job = LoadJob(environment.view());
  if (!job.ok()) return job.error();
  for (const Layer& layer : job->snapshot.layers) {
    if (layer.source.version != 0) continue;
    return Error{ErrorKind::kSettings, Concat(Printable(layer.source.path),
                                              " is on a KV v1 mount, which keeps no versions ",
                                              "to pin; run `vault kv enable-versioning` on it")};
  }
  return Print(PinsOf(job->snapshot) + "\n");
}

}  // namespace env_vault
