#include "load/load.h"

#include <memory>

#include "base/exit_guard.h"
#include "base/text.h"
#include "base/worker.h"
#include "host/node_facts.h"
#include "settings/parsers.h"
#include "snapshot/selection.h"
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
  Facts facts;
};

Result<Snapshot> Fetch(const Settings& settings, Clock& clock, Reporter& reporter) {
  const Deadline deadline(clock, settings.timeout);
  if (const Status joined = JoinOpenSsl(); !joined.ok()) return joined.error();
  struct AtEnd {
    ~AtEnd() { LeaveOpenSsl(); }
  } const at_end;
  const Result<std::unique_ptr<Source>> source = OpenVault(settings, deadline, reporter);
  if (!source.ok()) return source.error();
  if (settings.cache.folder.empty()) return (*source)->Fetch();
  return FetchThroughNodeCache(**source, settings.cache, deadline, reporter);
}

// Adds the causes that the stage which failed cannot know of.
Error WithOutsideCauses(Error error, const Settings& settings, Duration stood_still) {
  error.message = WithNamesAsSet(error.message, settings);
  if (IsOutage(error.kind) && stood_still > settings.timeout / 2) {
    error.message = Concat("this process was suspended for ", FormatDuration(stood_still),
                           ", and the deadline passed meanwhile; start it again");
  } else if (!IsOutage(error.kind) && !settings.quoted.empty()) {
    error.message = Concat(settings.quoted.front(), " ", kHasQuotes, "; as it is, ", error.message);
  }
  return error;
}

}  // namespace

Error LoadResult::Failure(const Error& cause) const {
  return {cause.kind, Concat("could not read ", settings.printable_paths, ": ", cause.message)};
}

LoadResult Load(const Environment& environment, Reporter::Listener listener, Clock& clock) {
  const auto state = std::make_shared<WorkerState>(listener);
  const Settings& settings = state->settings;
  const Status parsed = ParseSettings(environment, state->reporter, state->settings);
  const auto task = [state, &clock] {
    state->snapshot = Fetch(state->settings, clock, state->reporter);
    if (!state->snapshot.ok()) return;
    // This is done here, within the deadline, since a sick GPU's driver can hang a read.
    for (const Fact fact : FactsUsedBy(*state->snapshot)) {
      if (!state->settings.facts.contains(fact)) state->facts[fact] = ReadNodeFact(fact);
    }
  };
  const Result<Duration> ran = parsed.ok() ? RunOnWorker(task, settings.timeout) : parsed.error();
  Result<Snapshot> snapshot = ran.ok() ? std::move(state->snapshot) : ran.error();

  // Any other failure gives the quotes as its cause.
  if (snapshot.ok() || IsOutage(snapshot.error().kind)) {
    for (const std::string& name : settings.quoted)
      state->reporter.Warn(Concat("found that ", name, " ", kHasQuotes));
  }
  Progress progress = state->reporter.progress();
  for (auto& [stage, summary] : progress.summaries) summary = WithNamesAsSet(summary, settings);
  if (snapshot.ok()) {
    progress.stage = Stage::kDone;
  } else {
    // Some faults in the settings show only late, as a pin on KV v1 does.
    if (snapshot.error().kind == ErrorKind::kSettings) progress.stage = Stage::kSettings;
    snapshot = WithOutsideCauses(snapshot.error(), settings, ran.ok() ? *ran : Duration());
  }
  return {settings, std::move(progress), std::move(snapshot), ran.ok() ? state->facts : Facts()};
}

}  // namespace env_vault
