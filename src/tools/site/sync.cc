#include <sys/stat.h>

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "launch/print.h"
#include "mirror/metrics.h"
#include "mirror/mirror_writer.h"
#include "secret/condition.h"
#include "tools/commands.h"
#include "tools/edit/stored_secret.h"

namespace env_vault {
namespace {

// After a long outage, older versions than these stay in Vault alone.
constexpr int64_t kMostVersionsAtOnce = 100;

// Every user can read the mirror, and may get its entries through a TaskProlog.
Status CheckFitsMirror(const Entry& entry, const ExportList& exports) {
  const std::string_view name = SplitEntryName(entry.name).plain;
  const std::string_view value = entry.value.view();
  std::string_view problem;
  if (name == kLockListName) return Ok();
  if (!IsKnownTuning(name) && !IsTuning(name, exports)) {
    problem = "is private; move it to another secret, or list it in NCCL_ENV_VAULT_EXPORT";
  } else if (HoldsCredential(value)) {
    problem = "holds a token or a key; remove it";
  } else if (!ForTaskProlog({{std::string(name), std::string(value)}}).ok()) {
    problem = "holds a line break, or is too long for a TaskProlog; shorten it";
  } else {
    return Ok();
  }
  return Error{ErrorKind::kPayload, Concat("entry ", Quoted(entry.name), " ", problem)};
}

// One `sync`, which keeps its turn at the mirror throughout. A path that fails holds up no other.
class Syncing {
 public:
  explicit Syncing(MirrorWriter writer) : writer_(std::move(writer)) {
    const Result<Metrics> earlier = Metrics::Read(writer_.mirror().folder());
    if (!earlier.ok()) return;
    for (const MirroredSecret& secret : writer_.mirror().index()) {
      for (const auto gauge : {Metrics::kVersion, Metrics::kRefusedVersion, Metrics::kLastSuccess})
        metrics_.Set(gauge, secret.name, earlier->Get(gauge, secret.name));
    }
  }

  Status Run(const Job& job, Duration delay) {
    const auto check_paths = [](const Settings& settings) -> Status {
      if (std::ranges::none_of(settings.kv.paths, &SecretPath::version)) return Ok();
      return BadSetting(Concat(kPathName, " has a version; give sync the paths alone"));
    };
    const auto failed = [](const std::string& paths) { return "could not read " + paths; };
    const auto gather_all = [&](const Client& client, const Settings& settings) {
      for (const SecretPath& path : settings.kv.paths) {
        Result<StoredSecret> secret = StoredSecret::Find(client, settings, path.path);
        KeepFailure(secret.ok() ? Gather(*secret, settings.exports) : secret.error());
      }
      return Ok();
    };
    KeepFailure(WithVault(job, SayProgress, check_paths, failed, gather_all));
    KeepFailure(Publish(delay));
    KeepFailure(writer_.Replace(kMetricsFile, metrics_.Format()));
    return status_;
  }

 private:
  void KeepFailure(const Status& step) {
    if (step.ok()) return;
    if (!status_.ok()) Say(status_.error().message);
    status_ = step;
  }

  static Result<Layer> ToLayer(const StoredSecret& secret, const Version& version,
                               const ExportList& exports) {
    Result<Payload> payload = ReadPayload(version.entries);
    RETURN_IF_ERROR(payload);
    for (const Entry& entry : payload->entries()) {
      RETURN_IF_ERROR(CheckFitsMirror(entry, exports));
    }
    const KvLocation& location = secret.location();
    return Layer{{location.name, version.number},
                 std::move(*payload),
                 ParseRfc3339(version.time).value_or(WallTime()),
                 location.mount,
                 location.name};
  }

  // Takes the versions that Vault has gained since the mirror's last copy.
  Status Gather(StoredSecret& secret, const ExportList& exports) {
    const std::string& name = secret.location().name;
    if (!seen_.insert(name).second) return Ok();
    // An alert needs the series even before the first success.
    metrics_.Set(Metrics::kLastSuccess, name, metrics_.Get(Metrics::kLastSuccess, name));
    std::optional<Layer> last;
    if (const MirroredSecret* kept = writer_.mirror().Find(name, false)) {
      Result<Copy> copy = writer_.mirror().Read(*kept, kept->copies);
      RETURN_IF_ERROR(copy);
      last = std::move(copy->layer);
      metrics_.Set(Metrics::kVersion, name, last->path.version);
    }
    const Version& newest = secret.newest();
    const bool is_live = newest.state == Version::kLive;
    Result<Layer> layer = is_live ? ToLayer(secret, newest, exports)
                                  : Error{ErrorKind::kNotFound, "write a version with `apply`"};
    metrics_.Set(Metrics::kRefusedVersion, name, layer.ok() ? 0 : newest.number);

    const bool is_new = !last || last->path.version != newest.number ||
                        last->created != ParseRfc3339(newest.time).value_or(WallTime());
    if (last && is_new) {
      RETURN_IF_ERROR(GatherBetween(secret, *last, exports));
    }
    if (!layer.ok()) {
      return Error{layer.error().kind,
                   Concat("refuses ", secret.Describe(newest), ": ", layer.error().message)};
    }
    if (is_new) gathered_.push_back(std::move(*layer));
    current_.push_back(name);
    return Ok();
  }

  // Jobs may pin those too. One that is deleted or refused has been replaced, so it is no failure.
  Status GatherBetween(StoredSecret& secret, const Layer& last, const ExportList& exports) {
    const int64_t newest = secret.newest().number;
    std::vector<Layer> layers;
    for (int64_t number = newest - 1; number > 0 && newest - number < kMostVersionsAtOnce;
         --number) {
      const Result<Version> version = secret.Read(number);
      if (!version.ok()) {
        return Error{version.error().kind, Concat("could not read ", Printable(secret.path()), "@",
                                                  number, ": ", version.error().message)};
      }
      if (ParseRfc3339(version->time) <= last.created) break;
      Result<Layer> layer = ToLayer(secret, *version, exports);
      if (version->state == Version::kLive && layer.ok()) layers.push_back(std::move(*layer));
    }
    std::move(layers.rbegin(), layers.rend(), std::back_inserter(gathered_));
    return Ok();
  }

  Status Publish(Duration delay) {
    RETURN_IF_ERROR(gathered_.empty() ? Ok() : writer_.Add(gathered_, delay));
    std::string text;
    for (const Layer& layer : gathered_) {
      metrics_.Set(Metrics::kVersion, layer.name, layer.path.version);
      const WallTime time = layer.counts_from.value_or(WallTime());
      text += Concat("copied ", Printable(NameOfLayer(layer)), ", which counts ",
                     time == WallTime() ? "at once" : "from " + FormatRfc3339(time), "\n");
    }
    const int64_t now = std::chrono::system_clock::to_time_t(system_clock.Now());
    for (const std::string& name : current_) metrics_.Set(Metrics::kLastSuccess, name, now);
    return Print(text);
  }

  MirrorWriter writer_;
  Metrics metrics_;
  std::set<std::string> seen_;
  std::vector<Layer> gathered_;
  std::vector<std::string> current_;  // The secrets whose newest version is gathered or copied.
  Status status_ = Ok();
};

}  // namespace

Status RunSync(const Job& job, const SyncOptions& options) {
  umask(022);  // Every user must be able to read the mirror.
  Result<MirrorWriter> writer = MirrorWriter::Open(options.folder);
  RETURN_IF_ERROR(writer);
  struct stat status {};
  constexpr mode_t kOpenToAll = S_IROTH | S_IXOTH;
  if (stat(options.folder.c_str(), &status) == 0 && (status.st_mode & kOpenToAll) != kOpenToAll)
    SayProgress(
        Concat("not every user can read ", QuotedPath(options.folder), "; run chmod o+rx on it"),
        true);
  return Syncing(std::move(*writer)).Run(job, options.delay);
}

}  // namespace env_vault
