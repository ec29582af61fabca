#include "load/load.h"

#include <unistd.h>

#include <memory>

#include "base/exit_guard.h"
#include "base/fingerprint.h"
#include "base/text.h"
#include "base/worker.h"
#include "host/node_facts.h"
#include "settings/parsers.h"
#include "source/cache/kept_read.h"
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
  Node node;
  WipedText kept_facts;
  bool was_kept = false;
};

ParsedSettings Prepare(const Job& job, const LoadOptions& options, Reporter& reporter) {
  ParsedSettings parsed = ParseSettings(job.environment, reporter, options.purpose);
  Settings& settings = parsed.settings;
  const std::optional<Note>& note = settings.hand_over.note;
  if (note && !note->failure.empty())
    parsed.status = BadSetting("the launcher failed before this task started: " + note->failure);
  if (parsed.status.ok() && options.prepare) parsed.status = options.prepare(settings);

  // Unless it is pinned, a read is good only for the ranks that were started together.
  const bool may_share = settings.kv.IsPinned() || !settings.launch.siblings.empty();
  const std::string shared = SharedFolderName(settings);
  if (settings.cache.folder.empty() && (note || IsLauncher(options.purpose)) && may_share &&
      !shared.empty())
    settings.cache.folder = Concat(settings.hand_over.root, "/", shared);
  return parsed;
}

void Fetch(WorkerState& state, Clock& clock) {
  const Settings& settings = state.settings;
  const Deadline deadline(clock, settings.timeout);
  if (const Status joined = JoinOpenSsl(); !joined.ok()) {
    state.snapshot = joined.error();
    return;
  }
  struct AtEnd {
    ~AtEnd() { LeaveOpenSsl(); }
  } const at_end;
  if (const std::optional<KeptRead> kept = KeptRead::Inherited(settings.hand_over)) {
    state.kept_facts = kept->OpenFacts();
    std::optional<Snapshot> snapshot = kept->Open(settings.kv, clock);
    state.was_kept = snapshot.has_value();
    if (snapshot) {
      state.snapshot = std::move(*snapshot);
      return;
    }
  }
  Result<std::unique_ptr<Source>> source = OpenVault(settings, deadline, state.reporter);
  if (source.ok() && !settings.cache.folder.empty())
    source = WithNodeCache(std::move(*source), settings.cache, deadline, state.reporter);
  state.snapshot = source.ok() ? (*source)->Fetch() : source.error();
}

// The user's NCCL_ENV_VAULT_FACTS hides that of a conf file from the library, but the two add up.
Status AddFactsOfConfFiles(const std::vector<Environment>& files, WorkerState& state) {
  std::vector<std::string_view> lists = Split(state.kept_facts.view(), '\n');
  for (const Environment& file : files) lists.push_back(TextOf(file, kFactsName));
  for (const std::string_view list : lists) {
    const Result<Facts> more = ParseFacts(list);
    if (!more.ok()) return BadSetting(Concat(kFactsName, " in a conf file ", more.error().message));
    AddFacts(*more, state.settings.facts);
    state.node.has_conf_facts |= !more->empty();
  }
  return Ok();
}

// The source has read the newest version where a pin turned out to be another secret's.
void ForgetOtherSecretsPins(const Snapshot& snapshot, KvSettings& kv) {
  for (const auto& [index, pin] : kv.pins_in_doubt) {
    if (!snapshot.layers[index].IsNamedBy(pin)) kv.paths[index].version = 0;
  }
  kv.pins_are_unused |=
      !kv.pins_in_doubt.empty() && std::ranges::none_of(kv.paths, &SecretPath::version);
}

// This is done within the deadline, since a sick GPU's driver can hang a read.
void ExamineNode(WorkerState& state) {
  for (const Fact fact : FactsUsedBy(*state.snapshot)) {
    if (state.settings.facts.contains(fact)) continue;
    state.node.facts[fact] = ReadNodeFact(fact);
    if (state.node.facts[fact].empty() && NodeHas(fact)) state.node.unnamed.insert(fact);
  }
}

// Adds the causes that the stage which failed cannot know of.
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
  const ParsedSettings parsed = Prepare(job, options, state->reporter);
  state->settings = parsed.settings;
  state->node.library = job.library;
  const auto task = [state, clock = options.clock, files = job.conf_files] {
    Fetch(*state, *clock);
    const Status added = state->snapshot.ok() ? AddFactsOfConfFiles(files, *state) : Ok();
    if (!added.ok()) state->snapshot = added.error();
    if (!state->snapshot.ok()) return;
    ForgetOtherSecretsPins(*state->snapshot, state->settings.kv);
    ExamineNode(*state);
  };
  const Result<Duration> ran =
      parsed.status.ok() ? RunOnWorker(task, parsed.settings.timeout) : parsed.status.error();
  Result<Snapshot> snapshot = ran.ok() ? std::move(state->snapshot) : ran.error();

  // Any other failure gives the quotes as its cause.
  if (snapshot.ok() || IsOutage(snapshot.error().kind)) {
    for (const std::string& name : parsed.quoted)
      state->reporter.Warn(Concat("found that ", name, " ", kHasQuotes));
  }
  Progress progress = state->reporter.progress();
  if (snapshot.ok()) {
    progress.stage = Stage::kDone;
    return {state->settings, parsed.printable_paths, std::move(progress), std::move(snapshot),
            state->node,     state->was_kept};
  }
  // Some faults in the settings show only late, as a pin on KV v1 does.
  if (snapshot.error().kind == ErrorKind::kSettings) progress.stage = Stage::kSettings;
  return {parsed.settings, parsed.printable_paths, std::move(progress),
          WithOutsideCauses(snapshot.error(), parsed, ran.ok() ? *ran : Duration())};
}

// The Epilog finds a job's folders by the start of this name.
std::string HandOverFolderName(const Launch& launch, std::string_view id) {
  return Concat(kHandOverFolderPrefix,
                launch.allocation.empty() ? "none" : AsLabel(launch.allocation), "-", id,
                kHandOverFolderSuffix);
}

std::string SharedFolderName(const Settings& settings) {
  if (settings.hand_over.note) return settings.hand_over.note->folder;
  const Launch& launch = settings.launch;
  if (launch.siblings.empty()) return "";
  return HandOverFolderName(launch, Fingerprint(Concat(geteuid(), " ", launch.siblings)));
}

Status WithVault(const Job& job, const LoadOptions& options,
                 const std::function<std::string(const std::string& paths)>& failed,
                 const std::function<Status(Client&, const Settings&)>& task) {
  Reporter reporter(options.listener);
  const ParsedSettings parsed = Prepare(job, options, reporter);
  Status done = Ok();
  const auto lend = [&](Client& client) { done = task(client, parsed.settings); };
  const Status entered =
      parsed.status.ok() ? WithVaultClient(parsed.settings, reporter, lend) : parsed.status;
  if (entered.ok()) return done;
  const Error cause = WithOutsideCauses(entered.error(), parsed);
  return Error{cause.kind, Concat(failed(parsed.printable_paths), ": ", cause.message)};
}

}  // namespace env_vault
