#include "mirror/mirror_source.h"

#include "base/printable.h"
#include "base/text.h"
#include "mirror/metrics.h"
#include "mirror/mirror.h"

namespace env_vault {
namespace {

struct MirrorReader {
  Result<Snapshot> Fetch() {
    tracker.Enter(Phase::kRead);
    for (const Phase phase : {Phase::kCredential, Phase::kConnection})
      tracker.Summarize(phase, "not needed with the mirror");
    RETURN_IF_ERROR(AwaitAsOf());
    const KvSettings& kv = settings.kv;
    // The time comes before the index, which then has all that counts at it.
    time = kv.as_of.value_or(settings.scheduling.started.value_or(deadline.clock().Now()));
    const Result<Mirror> mirror = Mirror::Open(settings.mirror);
    RETURN_IF_ERROR(mirror);
    if (mirror->index().empty()) {
      return Error{ErrorKind::kNotFound,
                   Concat("the mirror at ", QuotedPath(settings.mirror),
                          " is still empty; see why `nccl-vault sync` has not filled it")};
    }
    Snapshot snapshot;
    for (size_t at = 0; at < kv.paths.size(); ++at) {
      Result<std::optional<Layer>> layer = Read(*mirror, at);
      RETURN_IF_ERROR(layer);
      snapshot.layers.push_back(std::move(*layer).value_or(Layer()));
      snapshot.layers.back().path.path = kv.paths[at].path;
    }
    const Metrics metrics = Metrics::Read(settings.mirror);
    for (const Layer& layer : snapshot.layers) {
      if (layer.name.empty()) continue;
      if (const std::string why = metrics.WhyStale(layer.name, deadline.clock().Now());
          !why.empty())
        snapshot.outage = Concat(Printable(layer.name), " ", why);
    }
    return snapshot;
  }

  // Until that time has come, a version that counts at it may yet be copied.
  Status AwaitAsOf() const {
    const Duration wait = settings.kv.as_of.value_or(WallTime()) - deadline.clock().Now();
    if (wait >= deadline.Remaining()) {
      return BadSetting(Concat(kAsOfName, " counts only in ", FormatDuration(wait),
                               "; give a time in the past, and check the clocks"));
    }
    if (wait > Duration::zero()) deadline.Sleep(wait);
    return Ok();
  }

  Result<std::optional<Layer>> Read(const Mirror& mirror, size_t at) const {
    const KvSettings& kv = settings.kv;
    const auto& [path, version] = kv.paths[at];
    const MirroredSecret* secret = mirror.Find(FullPath(kv.mount, path), kv.mount.empty());
    if (secret == nullptr) return std::optional<Layer>();
    if (version != 0 && !kv.IsPinOfAnother(at, secret->mount, secret->name))
      return ReadPinned(mirror, *secret, version);
    return ReadByTime(mirror, *secret);
  }

  Result<std::optional<Layer>> ReadByTime(const Mirror& mirror,
                                          const MirroredSecret& secret) const {
    const bool has_as_of = settings.kv.as_of.has_value();
    const Duration spread = has_as_of ? Duration() : settings.scheduling.start_spread;
    const auto counts = [&](const Copy& copy) { return copy.layer.counts_from <= time + spread; };
    Result<std::optional<Layer>> found = mirror.Search(secret, counts, counts);
    if (!found.ok()) return found;
    const std::optional<Layer>& layer = *found;
    // The first copy counts at any time, but AS_OF must not name data that did not exist.
    if (!layer || (has_as_of && layer->counts_from == WallTime() && layer->created > time)) {
      return Error{ErrorKind::kNotFound,
                   Concat("the mirror's first version of ", Printable(secret.name),
                          " was written after ", kAsOfName, "; give a later time")};
    }
    if (layer->counts_from <= time - spread) return found;
    return BadSetting(Concat(Printable(layer->VersionName()), " began to count just as this ",
                             "heterogeneous job started, so its components may have different ",
                             "versions; start the job again"));
  }

  // A secret that was deleted and made again has some versions twice. The launcher's note tells
  // which is meant. Without one, it is the newest that the mirror had when the job started.
  Result<std::optional<Layer>> ReadPinned(const Mirror& mirror, const MirroredSecret& secret,
                                          int64_t version) const {
    const std::optional<Note>& note = settings.hand_over.note;
    const bool knows_start = settings.kv.as_of || settings.scheduling.started;
    const auto is_early = [&](const Copy& copy) { return copy.layer.path.version <= version; };
    std::optional<Layer> other;
    const auto is_meant = [&](const Copy& copy) {
      const Layer& layer = copy.layer;
      if (layer.path.version != version) return false;
      const bool is_noted = note && note->marks.HasName(Marks::kCreated, layer.VersionName());
      if (is_noted ? note->marks.Has(Marks::kCreated, layer.VersionName(), layer.CreationText())
                   : !knows_start || copy.copied <= time)
        return true;
      other = layer;
      return false;
    };
    Result<std::optional<Layer>> meant = mirror.Search(secret, is_early, is_meant);
    if (meant.ok() && !*meant) return other;
    return meant;
  }

  const Settings& settings;
  const Deadline& deadline;
  Tracker& tracker;
  WallTime time;  // An unpinned read takes what counted then.
};

}  // namespace

Result<Snapshot> ReadMirror(const Settings& settings, const Deadline& deadline, Tracker& tracker) {
  return MirrorReader{settings, deadline, tracker}.Fetch();
}

}  // namespace env_vault
