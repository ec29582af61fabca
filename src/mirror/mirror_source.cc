#include "mirror/mirror_source.h"

#include "base/printable.h"
#include "base/text.h"
#include "mirror/mirror.h"

namespace env_vault {
namespace {

class MirrorSource final : public Source {
 public:
  MirrorSource(const Settings& settings, FetchRest fetch_rest, const Deadline& deadline,
               Tracker& tracker)
      : settings_(settings),
        fetch_rest_(std::move(fetch_rest)),
        deadline_(deadline),
        tracker_(tracker) {}

  Result<Snapshot> Fetch() override {
    tracker_.Enter(Phase::kRead);
    for (const Phase phase : {Phase::kCredential, Phase::kConnection})
      tracker_.Summarize(phase, "not needed with the mirror");
    if (const Status reached = AwaitAsOf(); !reached.ok()) return reached.error();
    const KvSettings& kv = settings_.kv;
    // The time comes before the index, which then has all that counts at it.
    time_ = kv.as_of.value_or(settings_.scheduling.started.value_or(deadline_.clock().Now()));
    const Result<Mirror> mirror = Mirror::Open(settings_.mirror);
    if (!mirror.ok()) return mirror.error();
    if (mirror->index().empty()) {
      return Error{ErrorKind::kNotFound,
                   Concat("the mirror at ", QuotedPath(settings_.mirror),
                          " is still empty; see why `nccl-vault sync` has not filled it")};
    }
    std::vector<std::optional<Layer>> layers;
    for (size_t at = 0; at < kv.paths.size(); ++at) {
      Result<std::optional<Layer>> layer = Read(*mirror, at);
      if (!layer.ok()) return layer.error();
      if (*layer) (*layer)->path.path = kv.paths[at].path;
      layers.push_back(std::move(*layer));
    }
    return Complete(std::move(layers));
  }

 private:
  // Until that time has come, a version that counts at it may yet be copied.
  Status AwaitAsOf() const {
    const Duration wait = settings_.kv.as_of.value_or(WallTime()) - deadline_.clock().Now();
    if (wait >= deadline_.Remaining()) {
      return BadSetting(Concat(kAsOfName, " counts only in ", FormatDuration(wait),
                               "; give a time in the past, and check the clocks"));
    }
    if (wait > Duration::zero()) deadline_.Sleep(wait);
    return Ok();
  }

  Result<std::optional<Layer>> Read(const Mirror& mirror, size_t at) const {
    const KvSettings& kv = settings_.kv;
    const auto& [path, version] = kv.paths[at];
    const MirroredSecret* secret = mirror.Find(FullPath(kv.mount, path), kv.mount.empty());
    if (secret == nullptr) return std::optional<Layer>();
    if (version != 0 && !kv.IsPinOfAnother(at, secret->mount, secret->name))
      return ReadPinned(mirror, *secret, version);
    return ReadByTime(mirror, *secret);
  }

  Result<std::optional<Layer>> ReadByTime(const Mirror& mirror,
                                          const MirroredSecret& secret) const {
    const bool has_as_of = settings_.kv.as_of.has_value();
    const Duration spread = has_as_of ? Duration() : settings_.scheduling.start_spread;
    const auto counts = [&](const Layer& layer) { return layer.counts_from <= time_ + spread; };
    Result<std::optional<Layer>> found = mirror.Search(secret, counts, counts);
    if (!found.ok()) return found;
    const std::optional<Layer>& layer = *found;
    // The first copy counts at any time, but AS_OF must not name data that did not exist.
    if (!layer || (has_as_of && layer->counts_from == WallTime() && layer->created > time_)) {
      return Error{ErrorKind::kNotFound,
                   Concat("the mirror's first version of ", Printable(secret.name),
                          " was written after ", kAsOfName, "; give a later time")};
    }
    if (layer->counts_from <= time_ - spread) return found;
    return BadSetting(Concat(Printable(layer->VersionName()), " began to count just as this ",
                             "heterogeneous job started, so its components may have different ",
                             "versions; start the job again"));
  }

  // A secret that was deleted and made again has some versions twice. The launcher's note tells
  // which is meant, or else the time does.
  Result<std::optional<Layer>> ReadPinned(const Mirror& mirror, const MirroredSecret& secret,
                                          int64_t version) const {
    const std::optional<Note>& note = settings_.hand_over.note;
    const auto is_early = [&](const Layer& layer) { return layer.path.version <= version; };
    std::optional<Layer> other;
    const auto is_meant = [&](const Layer& layer) {
      if (layer.path.version != version) return false;
      const bool is_noted = note && note->HasName(Note::kCreated, layer.VersionName());
      if (is_noted ? note->Has(Note::kCreated, layer.VersionName(), layer.CreationText())
                   : layer.counts_from <= time_)
        return true;
      other = layer;
      return false;
    };
    Result<std::optional<Layer>> meant = mirror.Search(secret, is_early, is_meant);
    if (meant.ok() && !*meant) return other;
    return meant;
  }

  Result<Snapshot> Complete(std::vector<std::optional<Layer>> layers) const {
    std::vector<size_t> lacking;
    for (size_t at = 0; at < layers.size(); ++at) {
      if (!layers[at]) lacking.push_back(at);
    }
    Result<Snapshot> snapshot = Snapshot();
    if (!lacking.empty()) {
      Settings rest = settings_;
      rest.kv = settings_.kv.Only(lacking);
      snapshot = fetch_rest_(rest);
      if (!snapshot.ok()) {
        return Error{snapshot.error().kind,
                     Concat("the mirror lacks ", Printable(FormatSecretPaths(rest.kv.paths)),
                            ", which must come from Vault, but ", snapshot.error().message)};
      }
    }
    for (size_t at = 0; at < lacking.size(); ++at)
      layers[lacking[at]] = std::move(snapshot->layers[at]);
    snapshot->layers.clear();
    for (std::optional<Layer>& layer : layers) {
      if (layer) snapshot->layers.push_back(std::move(*layer));
    }
    return snapshot;
  }

  const Settings& settings_;
  FetchRest fetch_rest_;
  const Deadline& deadline_;
  Tracker& tracker_;
  WallTime time_;  // An unpinned read takes what counted then.
};

}  // namespace

std::unique_ptr<Source> OpenMirror(const Settings& settings, FetchRest fetch_rest,
                                   const Deadline& deadline, Tracker& tracker) {
  return std::make_unique<MirrorSource>(settings, std::move(fetch_rest), deadline, tracker);
}

}  // namespace env_vault
