#include "job/load.h"

#include <memory>

#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "job/conf_files.h"
#include "job/job_folder.h"
#include "job/node_facts.h"
#include "mirror/mirror_source.h"
#include "settings/parsers.h"
#include "vault/vault_source.h"

namespace env_vault {
namespace {

// A user's VAULT_CLIENT_TIMEOUT has no say in a read of the mirror.
constexpr Duration kMirrorTimeout = std::chrono::seconds(30);

Error CannotUseStage(const JobFolder& folder, const Error& cause) {
  return BadSetting(Concat("cannot use what the pod's init container left in ",
                           QuotedPath(folder.path()), " (", cause.message, ")"));
}

Error IsNotStaged(std::string_view what) {
  return BadSetting(Concat(what, " is not what the pod's init container read; change the ",
                           "annotation ", kPathAnnotation, " instead"));
}

// The source has read the newest version where a pin turned out to be another secret's.
void ForgetOtherSecretsPins(std::span<const Layer> layers, KvSettings& kv) {
  for (size_t at = 0; at < kv.paths.size(); ++at) {
    const Layer& layer = layers[at];
    if (kv.IsPinOfAnother(at, layer.mount, layer.name)) kv.paths[at].version = 0;
  }
  kv.pins_are_unused |=
      !kv.pins_in_doubt.empty() && std::ranges::none_of(kv.paths, &SecretPath::version);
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

// One load. A worker that is abandoned outlives Load, so it shares in owning this.
struct Loading {
  // Takes the job folder's settings as defaults.
  ParsedSettings Parse(const Job& job, Purpose purpose) {
    folder = JobFolder::Inherited(job.environment, purpose);
    const Result<Environment> read = folder ? folder->ReadSettings() : Environment();
    const Environment kept = read.ok() ? *read : Environment();
    environment = job.environment;
    for (const auto& [name, value] : kept) {
      if (TextOf(environment, name).empty() && name != kFactsName) environment[name] = value;
    }
    ParsedSettings parsed = ParseSettings(environment, tracker, purpose);
    Status& status = parsed.status;
    const std::optional<Note>& note = parsed.settings.hand_over.note;
    if (note && !note->failure.empty())
      status = BadSetting("the launcher failed before this task started: " + note->failure);
    if (!parsed.settings.stage.empty() && folder) {
      parsed.settings.required = true;
      if (status.ok() && !read.ok()) status = CannotUseStage(*folder, read.error());
      for (const char* name : {kPathName, kMountName, kAsOfName}) {
        if (status.ok() && TextOf(environment, name) != TextOf(kept, name))
          status = IsNotStaged(name);
      }
    }
    // The user's facts hide those of a conf file from the library, but the two add up.
    const std::string lists =
        Concat(TextOf(kept, kFactsName), "\n", FactsOfConfFiles(job.conf_files));
    for (const std::string_view list : Split(lists, '\n')) {
      const Result<Facts> more = ParseFacts(list);
      if (more.ok()) {
        AddFacts(*more, parsed.settings.facts);
        node.has_conf_facts |= !more->empty();
      } else if (status.ok()) {
        status = BadSetting(Concat(kFactsName, " in a conf file ", more.error().message));
      }
    }
    return parsed;
  }

  // Takes what the job folder or the mirror has. The other layers stay blank.
  Status ReadLocally(const Deadline& deadline) {
    const KvSettings& kv = settings.kv;
    const bool is_pod = !settings.stage.empty();
    const auto fits = [&](const SecretPath& wanted, const Layer& had) {
      const std::string full = FullPath(kv.mount, wanted.path);
      return wanted.path == had.path.path && (had.name == full || had.IsNamedBy(full)) &&
             (wanted.version == had.path.version || (is_pod && wanted.version == 0));
    };
    if (folder) {
      Result<Snapshot> kept = folder->Read(deadline.clock());
      if (kept.ok() && !settings.file.empty() && kept->layers.front().name == settings.file) {
        file = std::move(kept->layers.front().payload);
        kept->layers.erase(kept->layers.begin());
      }
      was_kept = kept.ok() && std::ranges::equal(kv.paths, kept->layers, fits);
      was_kept &= settings.file.empty() || file;
      if (was_kept) return Take(std::move(kept));
      if (is_pod && !kept.ok()) return CannotUseStage(*folder, kept.error());
      if (is_pod) return IsNotStaged("the pin " + Printable(FormatSecretPaths(kv.paths)));
      if (!kept.ok()) why_not_kept = kept.error().message;
    }
    if (!settings.file.empty() && !file)
      return BadSetting("the launcher's --file is not on this node; start one with it there too");
    return settings.mirror.empty() ? Ok() : Take(ReadMirror(settings, deadline, tracker));
  }

  Status Take(Result<Snapshot> read) {
    RETURN_IF_ERROR(read);
    snapshot = std::move(*read);
    return Ok();
  }

  std::vector<size_t> BlankLayers() const {
    std::vector<size_t> blank;
    for (size_t at = 0; at < snapshot.layers.size(); ++at) {
      if (snapshot.layers[at].name.empty()) blank.push_back(at);
    }
    return blank;
  }

  // Ranks that start together share a read in their job folder, and so do all that have a
  // launcher's pin.
  void ShareInJobFolder(CacheSettings& cache) const {
    const HandOver& hand_over = settings.hand_over;
    const bool has_launchers_pin = hand_over.note && settings.kv.IsPinned();
    cache.sharers = has_launchers_pin ? FormatNote(*hand_over.note) : settings.scheduling.siblings;
    if (cache.sharers.empty()) return;
    const Result<std::string> made = MakeJobFolder(environment, hand_over.node.folder);
    if (made.ok()) cache.folder = *made;
  }

  Status ReadRestFromVault(const Deadline& deadline) {
    const std::vector<size_t> blank = BlankLayers();
    Settings rest = settings;
    rest.kv = settings.kv.Only(blank);
    if (is_launched && rest.cache.folder.empty()) ShareInJobFolder(rest.cache);
    tracker.Enter(Phase::kSettings);
    Result<Snapshot> read = ReadVault(rest, deadline, tracker);
    if (!read.ok() && !settings.mirror.empty()) {
      return Error{read.error().kind,
                   Concat("the mirror lacks ", Printable(FormatSecretPaths(rest.kv.paths)),
                          ", which must come from Vault, but ", read.error().message)};
    }
    RETURN_IF_ERROR(read);
    for (size_t at = 0; at < blank.size(); ++at)
      snapshot.layers[blank[at]] = std::move(read->layers[at]);
    read->layers = std::move(snapshot.layers);
    if (read->outage.empty()) read->outage = snapshot.outage;
    return Take(std::move(read));
  }

  // Runs within the deadline, since a sick GPU's driver can hang a read.
  void Finish() {
    if (file) {
      Layer& layer = *snapshot.layers.emplace(snapshot.layers.begin());
      layer.name = layer.path.path = settings.file;
      layer.payload = std::move(*file);
    }
    for (const Fact fact : SelectAnywhere(snapshot).facts) {
      if (settings.facts.contains(fact) || IsVersion(fact)) continue;
      node.facts[fact] = ReadNodeFact(fact);
      if (node.facts[fact].empty() && NodeHas(fact)) node.unnamed.insert(fact);
    }
  }

  explicit Loading(Tracker::Listener listener) : tracker(listener) {}

  Tracker tracker;
  Environment environment;
  Settings settings;
  bool is_launched = false;
  std::optional<JobFolder> folder;
  std::optional<Payload> file;
  Status outcome = Ok();
  Snapshot snapshot;
  Node node;
  bool was_kept = false;
  std::string why_not_kept;
};

// Gives the time for which the process stood still.
Result<Duration> RunStep(const std::shared_ptr<Loading>& loading,
                         Status (Loading::*step)(const Deadline&), Clock* clock, Duration timeout) {
  const auto run = [=] {
    loading->outcome = (*loading.*step)(Deadline(*clock, timeout));
    if (loading->outcome.ok() && loading->BlankLayers().empty()) loading->Finish();
  };
  return RunOnWorker(run, timeout);
}

}  // namespace

std::string LoadResult::Pins() const {
  std::vector<SecretPath> pins;
  // With its mount, a pin cannot be taken for that of another mount's secret.
  for (const auto& [path, version] : snapshot->Paths()) {
    if (version != 0) pins.push_back({FullPath(settings.kv.mount, path), version});
  }
  return FormatSecretPaths(pins);
}

bool LoadResult::UsesVault() const {
  return std::ranges::any_of(SecretLayers(), [](const Layer& layer) { return !layer.counts_from; });
}

Error LoadResult::Failure(const Error& cause) const {
  return {cause.kind, Concat("could not read ", printable_paths, ": ", cause.message)};
}

LoadResult Load(const Job& job, const LoadOptions& options) {
  const auto loading = std::make_shared<Loading>(options.listener);
  ParsedSettings parsed = loading->Parse(job, options.purpose);
  const Settings& settings = loading->settings = parsed.settings;
  loading->is_launched = settings.hand_over.note || options.purpose == Purpose::kLauncher;
  AddFacts(job.library.AsFacts(), loading->node.facts);
  loading->snapshot = {std::vector<Layer>(settings.kv.paths.size())};
  loading->file = options.file;

  Result<Duration> ran = parsed.status.ok() ? Result<Duration>(Duration()) : parsed.status.error();
  const bool is_local = settings.MayDoWithoutVault();
  if (ran.ok() && (is_local || loading->folder)) {
    ran = RunStep(loading, &Loading::ReadLocally, options.clock,
                  is_local ? kMirrorTimeout : settings.timeout);
    // QuotedPath would look at the file system.
    if (!ran.ok() && IsOutage(ran.error().kind) && !parsed.settings.mirror.empty()) {
      ran = Error{ErrorKind::kUnavailable,
                  Concat("the file system of the mirror at ", Quoted(parsed.settings.mirror),
                         " did not answer in ", FormatDuration(kMirrorTimeout))};
    }
  }
  const bool asks_vault = ran.ok() && loading->outcome.ok() && !loading->BlankLayers().empty();
  const std::string why_not_kept = asks_vault ? loading->why_not_kept : "";
  if (asks_vault) {
    ran = RunStep(loading, &Loading::ReadRestFromVault, options.clock, settings.timeout);
  } else if (is_local) {  // Vault's variables have played no part.
    parsed.quoted.clear();
    parsed.from_bao.clear();
  }
  const Status status = ran.ok() ? loading->outcome : ran.error();

  // Any other failure gives the quotes as its cause.
  if (status.ok() || IsOutage(status.error().kind)) {
    for (const std::string& name : parsed.quoted)
      loading->tracker.Warn(Concat("found that ", name, " ", kHasQuotes));
  }
  LoadResult result{parsed.settings, parsed.printable_paths, loading->tracker.progress()};
  if (status.ok()) {
    result.progress.phase = Phase::kDone;
    result.snapshot = std::move(loading->snapshot);
    ForgetOtherSecretsPins(result.SecretLayers(), result.settings.kv);
    result.node = loading->node;
    result.was_kept = loading->was_kept;
    result.missed_kept = !loading->why_not_kept.empty();
    return result;
  }
  // Some faults in the settings show only late, as a pin on KV v1 does.
  if (status.error().kind == ErrorKind::kSettings) result.progress.phase = Phase::kSettings;
  Error error = WithOutsideCauses(status.error(), parsed, ran.ok() ? *ran : Duration());
  if (!why_not_kept.empty()) {
    error.message.insert(0,
                         Concat("the launcher's read in ", Quoted(settings.hand_over.node.folder),
                                " cannot be used (", why_not_kept, "), and "));
  }
  result.snapshot = error;
  return result;
}

Duration DeadlineOfLoad(const Settings& settings) {
  return settings.mirror.empty() ? settings.timeout : std::max(settings.timeout, kMirrorTimeout);
}

Status WithVault(const Job& job, Tracker::Listener listener,
                 const std::function<Status(const Settings&)>& check,
                 const std::function<std::string(const std::string& paths)>& failed,
                 const std::function<Status(Client&, const Settings&)>& task) {
  Tracker tracker(listener);
  ParsedSettings parsed = ParseSettings(job.environment, tracker, Purpose::kChange);
  if (parsed.status.ok() && check) parsed.status = check(parsed.settings);
  Status done = Ok();
  const auto lend = [&](Client& client) { done = task(client, parsed.settings); };
  const Status entered =
      parsed.status.ok() ? WithVaultClient(parsed.settings, tracker, lend) : parsed.status;
  if (entered.ok()) return done;
  const Error cause = WithOutsideCauses(entered.error(), parsed);
  return Error{cause.kind, Concat(failed(parsed.printable_paths), ": ", cause.message)};
}

}  // namespace env_vault
