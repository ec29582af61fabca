#include "job/load.h"

#include <unistd.h>

#include <memory>

#include "base/exit_hold.h"
#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "job/conf_files.h"
#include "job/kept_read.h"
#include "job/node_facts.h"
#include "job/stage.h"
#include "mirror/mirror_source.h"
#include "settings/parsers.h"
#include "vault/cache/node_cache.h"
#include "vault/vault_source.h"

namespace env_vault {
namespace {

// A user's VAULT_CLIENT_TIMEOUT has no say in a read of the mirror.
constexpr Duration kMirrorTimeout = std::chrono::seconds(30);

// A worker that is abandoned outlives Load, so it shares in owning all that it touches.
struct WorkerState {
  explicit WorkerState(Tracker::Listener listener) : tracker(listener) {}

  Tracker tracker;
  Settings settings;
  std::optional<Snapshot> given;
  Result<Snapshot> snapshot = Snapshot();
  Node node;
  WipedText kept_facts;
  bool was_kept = false;
  bool needs_vault = false;
};

ParsedSettings Prepare(const Job& job, const LoadOptions& options, Tracker& tracker) {
  ParsedSettings parsed = ParseSettingsOverStage(job.environment, tracker, options.purpose);
  Settings& settings = parsed.settings;
  const std::optional<Note>& note = settings.hand_over.note;
  if (note && !note->failure.empty())
    parsed.status = BadSetting("the launcher failed before this task started: " + note->failure);
  if (parsed.status.ok() && options.prepare) parsed.status = options.prepare(settings);

  // Unless it is pinned, a read is good only for the ranks that were started together.
  const bool may_share = settings.kv.IsPinned() || !settings.scheduling.siblings.empty();
  const std::string shared = SharedFolderName(settings);
  if (settings.cache.folder.empty() && (note || IsLauncher(options.purpose)) && may_share &&
      !shared.empty())
    settings.cache.folder = Concat(settings.hand_over.root, "/", shared);
  return parsed;
}

// OpenSSL is started only for what needs it, since that takes longer than a read of the mirror.
template <typename Task>
Result<Snapshot> WithOpenSsl(const Task& task) {
  if (const Status joined = JoinOpenSsl(); !joined.ok()) return joined.error();
  struct AtEnd {
    ~AtEnd() { LeaveOpenSsl(); }
  } const at_end;
  return task();
}

Result<Snapshot> FetchFromVault(const Settings& settings, const Deadline& deadline,
                                Tracker& tracker) {
  return WithOpenSsl([&]() -> Result<Snapshot> {
    Result<std::unique_ptr<ShareableSource>> vault = OpenVault(settings, deadline, tracker);
    if (!vault.ok()) return vault.error();
    if (settings.cache.folder.empty()) return (*vault)->Fetch();
    return WithNodeCache(std::move(*vault), settings.cache, deadline, tracker)->Fetch();
  });
}

Result<Snapshot> Fetch(WorkerState& state, const Deadline& deadline, bool may_ask_vault) {
  const Settings& settings = state.settings;
  if (state.given) return *state.given;
  if (!settings.stage.empty()) {
    state.was_kept = true;
    return OpenStage(settings, deadline.clock())->Fetch();
  }
  if (const std::optional<KeptRead> kept = KeptRead::Inherited(settings.hand_over)) {
    Result<Snapshot> snapshot = WithOpenSsl([&]() -> Result<Snapshot> {
      state.kept_facts = kept->OpenFacts();
      return kept->Open(settings.kv, deadline.clock()).value_or(Snapshot());
    });
    state.was_kept = snapshot.ok() && !snapshot->layers.empty();
    if (state.was_kept || !snapshot.ok()) return snapshot;
  }
  const auto ask_vault = [&](const Settings& rest) -> Result<Snapshot> {
    state.needs_vault = true;
    if (!may_ask_vault) return Error{ErrorKind::kUnavailable, "it has not been asked"};
    state.tracker.Enter(Phase::kSettings);
    return FetchFromVault(rest, deadline, state.tracker);
  };
  if (settings.mirror.empty()) return ask_vault(settings);
  return OpenMirror(settings, ask_vault, deadline, state.tracker)->Fetch();
}

// The user's NCCL_ENV_VAULT_FACTS hides that of a conf file from the library, but the two add up.
Status AddFactsOfConfFiles(const std::string& own, WorkerState& state) {
  // A container has none of its node's files, so their facts are kept with the read.
  const std::string lists = Concat(state.kept_facts.view(), "\n", own);
  for (const std::string_view list : Split(lists, '\n')) {
    const Result<Facts> more = ParseFacts(list);
    if (!more.ok()) return BadSetting(Concat(kFactsName, " in a conf file ", more.error().message));
    AddFacts(*more, state.settings.facts);
    state.node.has_conf_facts |= !more->empty();
  }
  return Ok();
}

// The source has read the newest version where a pin turned out to be another secret's.
void ForgetOtherSecretsPins(const Snapshot& snapshot, KvSettings& kv) {
  for (size_t at = 0; at < kv.paths.size(); ++at) {
    const Layer& layer = snapshot.layers[at];
    if (kv.IsPinOfAnother(at, layer.mount, layer.name)) kv.paths[at].version = 0;
  }
  kv.pins_are_unused |=
      !kv.pins_in_doubt.empty() && std::ranges::none_of(kv.paths, &SecretPath::version);
}

// Runs within the deadline, since a sick GPU's driver can hang a read.
void ExamineNode(WorkerState& state) {
  for (const Fact fact : FactsUsedBy(*state.snapshot)) {
    if (state.settings.facts.contains(fact) || IsVersion(fact)) continue;
    state.node.facts[fact] = ReadNodeFact(fact);
    if (state.node.facts[fact].empty() && NodeHas(fact)) state.node.unnamed.insert(fact);
  }
}

Result<Duration> RunLoad(const std::shared_ptr<WorkerState>& state, const Job& job, Clock* clock,
                         bool may_ask_vault) {
  const Duration timeout = may_ask_vault ? state->settings.timeout : kMirrorTimeout;
  const auto load = [=, facts = FactsOfConfFiles(job.conf_files)] {
    state->snapshot = Fetch(*state, Deadline(*clock, timeout), may_ask_vault);
    const Status added = state->snapshot.ok() ? AddFactsOfConfFiles(facts, *state) : Ok();
    if (!added.ok()) state->snapshot = added.error();
    if (!state->snapshot.ok()) return;
    ForgetOtherSecretsPins(*state->snapshot, state->settings.kv);
    ExamineNode(*state);
  };
  const std::string mirror = state->settings.mirror;
  Result<Duration> ran = RunOnWorker(load, timeout);
  if (may_ask_vault || mirror.empty() || ran.ok() || !IsOutage(ran.error().kind)) return ran;
  // QuotedPath would look at the file system.
  return Error{ErrorKind::kUnavailable, Concat("the file system of the mirror at ", Quoted(mirror),
                                               " did not answer in ", FormatDuration(timeout))};
}

// Adds the causes that the phase which failed cannot know of.
Error WithOutsideCauses(Error error, const ParsedSettings& parsed, Duration stood_still = {}) {
  if (!parsed.status.ok()) return error;
  if (!parsed.from_bao.empty())
    error.message += Concat(" (read in place of VAULT_ names: ", Join(parsed.from_bao, ", "), ")");
  if (IsOutage(error.kind) && stood_still > parsed.settings.timeout / 2) {
    error.message = Concat("this process was suspended for ", FormatDuration(stood_still),
                           ", and the deadline passed meanwhile; start it again");
  } else if (!IsOutage(error.kind) && !parsed.quoted.empty()) {
    error.message = Concat(parsed.quoted.front(), " ", kHasQuotes, "; as it is, ", error.message);
  }
  return error;
}

}  // namespace

Error LoadResult::Failure(const Error& cause) const {
  return {cause.kind, Concat("could not read ", printable_paths, ": ", cause.message)};
}

LoadResult Load(const Job& job, const LoadOptions& options) {
  const auto state = std::make_shared<WorkerState>(options.listener);
  ParsedSettings parsed = Prepare(job, options, state->tracker);
  state->settings = parsed.settings;
  state->given = options.given;
  state->node.facts = job.library.AsFacts();
  // Vault's variables, and the deadline among them, count only once a mirror has proved too little.
  bool uses_vault = !parsed.settings.MayDoWithoutVault();
  Result<Duration> ran =
      parsed.status.ok() ? RunLoad(state, job, options.clock, uses_vault) : parsed.status.error();
  if (!uses_vault && ran.ok() && state->needs_vault) {
    uses_vault = true;
    ran = RunLoad(state, job, options.clock, uses_vault);
  }
  if (!uses_vault) {
    parsed.quoted.clear();
    parsed.from_bao.clear();
  }
  Result<Snapshot> snapshot = ran.ok() ? std::move(state->snapshot) : ran.error();

  // Any other failure gives the quotes as its cause.
  if (snapshot.ok() || IsOutage(snapshot.error().kind)) {
    for (const std::string& name : parsed.quoted)
      state->tracker.Warn(Concat("found that ", name, " ", kHasQuotes));
  }
  Progress progress = state->tracker.progress();
  if (snapshot.ok()) {
    progress.phase = Phase::kDone;
    return {state->settings, parsed.printable_paths, std::move(progress), std::move(snapshot),
            state->node,     state->was_kept};
  }
  // Some faults in the settings show only late, as a pin on KV v1 does.
  if (snapshot.error().kind == ErrorKind::kSettings) progress.phase = Phase::kSettings;
  return {parsed.settings, parsed.printable_paths, std::move(progress),
          WithOutsideCauses(snapshot.error(), parsed, ran.ok() ? *ran : Duration())};
}

Duration DeadlineOfLoad(const Settings& settings) {
  return settings.mirror.empty() ? settings.timeout : std::max(settings.timeout, kMirrorTimeout);
}

// The Epilog finds a job's folders by the start of this name.
std::string HandOverFolderName(const Scheduling& scheduling, std::string_view id) {
  return Concat(kHandOverFolderPrefix,
                scheduling.allocation.empty() ? "none" : AsLabel(scheduling.allocation), "-", id,
                kHandOverFolderSuffix);
}

std::string SharedFolderName(const Settings& settings) {
  if (settings.hand_over.note) return settings.hand_over.note->folder;
  const Scheduling& scheduling = settings.scheduling;
  if (scheduling.siblings.empty()) return "";
  return HandOverFolderName(scheduling, Fingerprint(Concat(geteuid(), " ", scheduling.siblings)));
}

Status WithVault(const Job& job, const LoadOptions& options,
                 const std::function<std::string(const std::string& paths)>& failed,
                 const std::function<Status(Client&, const Settings&)>& task) {
  Tracker tracker(options.listener);
  const ParsedSettings parsed = Prepare(job, options, tracker);
  Status done = Ok();
  const auto lend = [&](Client& client) { done = task(client, parsed.settings); };
  const Status entered =
      parsed.status.ok() ? WithVaultClient(parsed.settings, tracker, lend) : parsed.status;
  if (entered.ok()) return done;
  const Error cause = WithOutsideCauses(entered.error(), parsed);
  return Error{cause.kind, Concat(failed(parsed.printable_paths), ": ", cause.message)};
}

}  // namespace env_vault
