#include "load/load.h"

#include <memory>

#include "base/text.h"
#include "base/worker.h"
#include "source/cache/node_cache.h"
#include "source/vault/vault_source.h"

namespace env_vault {
namespace {

// A worker that is abandoned outlives Load, so it shares in owning all that it touches.
struct WorkerState {
  explicit WorkerState(Reporter::Listener listener) : reporter(listener) {}

  Reporter reporter;
  Settings settings;
  Result<Snapshot> snapshot = Snapshot();
};

Result<Snapshot> Fetch(const Settings& settings, Clock& clock, Reporter& reporter) {
  const Deadline deadline(clock, settings.timeout);
  const Result<std::unique_ptr<Source>> source = OpenVault(settings, deadline, reporter);
  if (!source.ok()) return source.error();
  if (settings.cache.folder.empty()) return (*source)->Fetch();
  return FetchThroughNodeCache(**source, settings.cache, deadline, reporter);
}

}  // namespace

Error LoadResult::Failure() const {
  const Error& cause = snapshot.error();
  return {cause.kind, Concat("could not read ", settings.printable_paths, ": ", cause.message)};
}

LoadResult Load(const Environment& environment, Reporter::Listener listener, Clock& clock) {
  const auto state = std::make_shared<WorkerState>(listener);
  Status status = ParseSettings(environment, state->reporter, state->settings);
  if (status.ok()) {
    const auto task = [state, &clock] {
      state->snapshot = Fetch(state->settings, clock, state->reporter);
    };
    status = RunOnWorker(task, state->settings.timeout);
  }
  LoadResult load{state->settings, state->reporter.progress(),
                  status.ok() ? std::move(state->snapshot) : status.error()};
  if (load.snapshot.ok()) {
    load.progress.stage = Stage::kDone;
  } else if (load.snapshot.error().kind == ErrorKind::kSettings) {
    load.progress.stage = Stage::kSettings;  // Some show only late, as a pin on KV v1 does.
  }
  return load;
}

}  // namespace env_vault
