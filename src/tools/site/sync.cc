#include <sys/stat.h>

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "mirror/metrics.h"
#include "mirror/mirror_writer.h"
#include "tools/commands.h"
#include "tools/edit/lint/for_mirror.h"
#include "tools/edit/stored_secret.h"

namespace env_vault {
namespace {

// After a long outage, older versions than these stay in Vault alone.
constexpr int kMostVersionsAtOnce = 100;

// A copy's time of counting comes from this machine's clock, and can never be taken back.
Status CheckClock(const StoredSecret& secret) {
  const std::optional<Duration> lead = secret.clock_lead();
  if (!lead) {
    return Error{ErrorKind::kBadReply,
                 "copies nothing, since Vault's reply has no Date header by which to check this "
                 "machine's clock; let the proxy before Vault pass it on"};
  }
  if (std::chrono::abs(*lead) <= kMirrorClockSlack) return Ok();
  return Error{ErrorKind::kRefused,
               Concat("copies nothing, since this machine's clock is ",
                      std::chrono::abs(*lead) / std::chrono::seconds(1),
                      lead > Duration() ? " s ahead of" : " s behind", " Vault's; set them within ",
                      FormatDuration(kMirrorClockSlack))};
}

// A copy that comes back from a backup may have lost its mode, which only other users would notice.
Status CheckReadable(const std::string& folder, const std::string& file) {
  const std::string path = Concat(folder, "/", file);
  struct stat of_folder {};
  struct stat of_file {};
  if (stat(folder.c_str(), &of_folder) != 0 || stat(path.c_str(), &of_file) != 0 ||
      (of_folder.st_mode & ~of_file.st_mode & (S_IRGRP | S_IROTH)) == 0)
    return Ok();
  return Error{ErrorKind::kSystem,
               Concat("jobs cannot read ", QuotedPath(path), "; run chmod 644 on it")};
}

Result<Layer> ToLayer(const StoredSecret& secret, const Version& version) {
  Result<Payload> payload = ReadPayload(version.entries);
  RETURN_IF_ERROR(payload);
  std::vector<std::string> problems;
  for (const Finding& unfit : FindUnfitForMirror(*payload, secret.settings().exports))
    problems.push_back(Concat("entry ", Quoted(unfit.name), " ", unfit.message));
  if (!problems.empty()) return Error{ErrorKind::kPayload, Join(problems, "; and ")};
  const KvLocation& location = secret.location();
  return Layer{{location.name, version.number},
               std::move(*payload),
               version.Created(),
               location.mount,
               location.name};
}

// One `sync`, which keeps its turn at the mirror throughout. A path that fails holds up no other.
class Syncing {
 public:
  Syncing(MirrorWriter writer, Duration delay) : writer_(std::move(writer)), delay_(delay) {
    const Metrics earlier = Metrics::Read(writer_.folder());
    if (!writer_.mirror().ok()) {
      metrics_ = earlier;
      return;
    }
    // A path that was misspelt once must not alert for ever.
    for (const MirroredSecret& secret : writer_.mirror()->index()) {
      for (const auto gauge : {Metrics::kRefusedVersion, Metrics::kLastSuccess}) {
        if (const std::optional<int64_t> value = earlier.Get(gauge, secret.name))
          metrics_.Set(gauge, secret.name, *value);
      }
    }
  }

  Status Run(const Job& job) {
    metrics_.Set(Metrics::kDelay, "", delay_ / std::chrono::seconds(1));
    if (const Result<Mirror>& mirror = writer_.mirror(); mirror.ok()) {
      ReadCopies(*mirror);
      KeepFailure(GatherAll(job));
      KeepFailure(Publish());
    } else {
      KeepDamage(mirror.error());
    }
    metrics_.Set(Metrics::kDamagedFiles, "", damaged_files_);
    if (damaged_files_ > 0) KeepFailure(HowToRepair());
    KeepFailure(writer_.Replace(kMetricsFile, metrics_.Format()));
    return status_;
  }

 private:
  void KeepFailure(const Status& step) {
    if (step.ok()) return;
    if (!status_.ok()) Say(status_.error().message);
    status_ = step;
  }

  void KeepDamage(const Error& cause) {
    ++damaged_files_;
    KeepFailure(cause);
  }

  // A pin may name any copy, so a job may need each of them.
  void ReadCopies(const Mirror& mirror) {
    for (const MirroredSecret& secret : mirror.index()) {
      for (int64_t number = 1; number <= secret.copies; ++number) {
        Result<Copy> copy = mirror.Read(secret, number);
        if (!copy.ok()) {
          KeepDamage(copy.error());
          last_.erase(secret.name);
          continue;
        }
        if (const Status open = CheckReadable(writer_.folder(), FileOfCopy(secret, number));
            !open.ok())
          KeepDamage(open.error());
        metrics_.Set(Metrics::kVersion, secret.name, copy->layer.path.version);
        last_[secret.name] = std::move(copy->layer);
      }
    }
  }

  // A new mirror gives its first versions to jobs of any age.
  Error HowToRepair() const {
    std::string when = "every running job has the newest versions";
    if (writer_.mirror().ok() && last_.size() == writer_.mirror()->index().size()) {
      WallTime last_change;
      for (const auto& [name, layer] : last_)
        last_change = std::max(last_change, layer.counts_from.value_or(WallTime()));
      when = Concat("no job is left that started before ", FormatRfc3339(last_change),
                    ", or that pins an older version");
    }
    return {ErrorKind::kBadReply, Concat("the mirror is damaged; mend the cause above, restore a "
                                         "copy from a backup, or replace the whole mirror once ",
                                         when, ", as docs/mirror.md shows")};
  }

  Status GatherAll(const Job& job) {
    const auto check_paths = [](const Settings& settings) -> Status {
      if (std::ranges::none_of(settings.kv.paths, &SecretPath::version)) return Ok();
      return BadSetting(Concat(kPathName, " has a version; give sync the paths alone"));
    };
    const auto failed = [](const std::string& paths) { return "could not read " + paths; };
    const auto gather_all = [&](const Client& client, const Settings& settings) -> Status {
      std::set<std::string> seen;
      for (const SecretPath& path : settings.kv.paths) {
        Result<StoredSecret> secret = StoredSecret::Find(client, settings, path.path);
        if (secret.ok() && !seen.insert(secret->location().name).second) continue;
        const std::string name =
            secret.ok() ? secret->location().name : FullPath(settings.kv.mount, path.path);
        // An alert needs the series even before the first success.
        const MirroredSecret* kept = writer_.mirror()->Find(name, !secret.ok());
        const std::string& label = kept != nullptr ? kept->name : name;
        metrics_.Set(Metrics::kLastSuccess, label,
                     metrics_.Get(Metrics::kLastSuccess, label).value_or(0));
        KeepFailure(secret.ok() ? Gather(*secret) : secret.error());
      }
      return Ok();
    };
    return WithVault(job, SayProgress, check_paths, failed, gather_all);
  }

  // The last copy must become that of the newest version which is live and fits the mirror. The
  // versions that Vault has gained below that one come before it, since jobs may pin them.
  Status Gather(StoredSecret& secret) {
    const std::string& name = secret.location().name;
    RETURN_IF_ERROR(CheckClock(secret));
    const Layer* last = last_.contains(name) ? &last_.at(name) : nullptr;

    Version refused = secret.newest();
    Status verdict = Error{ErrorKind::kNotFound, "no version is live; write one with `apply`"};
    std::vector<Layer> newest_first;
    int64_t number = secret.newest().number;
    for (int count = 0; count < kMostVersionsAtOnce; ++count) {
      const Result<Version> version = secret.LastLive(number);
      RETURN_IF_ERROR(version);
      if (version->state != Version::kLive) break;
      number = version->number - 1;
      const bool is_last = last != nullptr && last->path.version == version->number &&
                           last->created == version->Created();
      if (!newest_first.empty() && version->Created() <= last->created) break;
      Result<Layer> layer = is_last ? Result<Layer>(*last) : ToLayer(secret, *version);
      if (count == 0) {
        refused = *version;
        verdict = layer.ok() ? Ok() : layer.error();
      }
      // A clock that was ahead, or a longer delay, must not hold a version back.
      if (is_last && last->counts_from <= system_clock.Now() + delay_) break;
      if (layer.ok()) newest_first.push_back(std::move(*layer));
      if (layer.ok() && (is_last || last == nullptr)) break;
    }
    std::move(newest_first.rbegin(), newest_first.rend(), std::back_inserter(gathered_));
    metrics_.Set(Metrics::kRefusedVersion, name, verdict.ok() ? 0 : refused.number);
    if (!verdict.ok())
      return Error{verdict.error().kind,
                   Concat("refuses ", secret.Describe(refused), ": ", verdict.error().message)};
    current_.push_back(name);
    return Ok();
  }

  Status Publish() {
    RETURN_IF_ERROR(gathered_.empty() ? Ok() : writer_.Add(gathered_, delay_));
    std::string text;
    for (const Layer& layer : gathered_) {
      metrics_.Set(Metrics::kVersion, layer.name, layer.path.version);
      last_[layer.name] = layer;
      const WallTime time = layer.counts_from.value_or(WallTime());
      text += Concat("copied ", Printable(NameOfLayer(layer)), ", which counts ",
                     time == WallTime() ? "at once" : "from " + FormatRfc3339(time), "\n");
    }
    const int64_t now = std::chrono::system_clock::to_time_t(system_clock.Now());
    for (const std::string& name : current_) metrics_.Set(Metrics::kLastSuccess, name, now);
    return Print(text);
  }

  MirrorWriter writer_;
  Duration delay_;
  Metrics metrics_;
  std::map<std::string, Layer> last_;  // Each secret's last copy, unless that is damaged.
  int64_t damaged_files_ = 0;
  std::vector<Layer> gathered_;
  std::vector<std::string> current_;  // The secrets that match Vault once those are copied.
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
  return Syncing(std::move(*writer), options.delay).Run(job);
}

}  // namespace env_vault
