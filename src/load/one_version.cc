#include "load/one_version.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// The nodes of a job are taken to start within this time of each other.
constexpr Duration kLongestStart = std::chrono::minutes(10);
// Slurm's clock is taken to be at most this far ahead of Vault's.
constexpr Duration kClockSlack = std::chrono::seconds(30);

Status CheckVersioned(const Snapshot& snapshot) {
  for (const Layer& layer : snapshot.layers) {
    if (layer.path.version != 0) continue;
    return BadSetting(Concat(Printable(NameOfLayer(layer)),
                             " is on a KV v1 mount, which keeps no versions, so this job's nodes ",
                             "could read different data; run `vault kv enable-versioning` on it"));
  }
  return Ok();
}

WipedText QuotedPins(const Snapshot& snapshot) {
  return QuotedForShell(Printable(FormatSecretPaths(snapshot.Paths()), SIZE_MAX));
}

Error AskForPinnedAnnotation(const Snapshot& snapshot) {
  return BadSetting(Concat("the pods of a job start at different times, so each path needs a ",
                           "version; set the annotation ", kPathAnnotation, " to ",
                           QuotedPins(snapshot).view()));
}

}  // namespace

std::string PinsOf(const Snapshot& snapshot) {
  std::vector<SecretPath> pins = snapshot.Paths();
  std::erase_if(pins, [](const SecretPath& path) { return path.version == 0; });
  return FormatSecretPaths(pins);
}

bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now) {
  const Settings& settings = load.settings;
  const Launch& launch = settings.launch;
  // A launcher above srun or mpirun ran once, so its pin is every node's.
  const std::optional<Note>& note = settings.hand_over.note;
  if (note && note->is_unsettled && variables.handed.contains(kPinnedName) &&
      (note->is_below_starter || !launch.starter_spans_nodes))
    return true;
  const WallTime since =
      std::max(now - kLongestStart, launch.started.value_or(WallTime()) - kClockSlack);
  for (size_t at = 0; at < settings.kv.paths.size() && !settings.kv.as_of; ++at) {
    const Layer& layer = load.snapshot->layers[at];
    // With the job's start to go by, all nodes take the same version from a mirror.
    const bool is_recent =
        layer.counts_from ? !launch.started && layer.counts_from >= since : layer.created >= since;
    if (settings.kv.paths[at].version == 0 && (is_recent || !settings.stage.empty())) return true;
  }
  return false;
}

Status CheckLaunchersData(const LoadResult& load, const Variables& variables) {
  const std::optional<Note>& note = load.settings.hand_over.note;
  for (const Layer& layer : load.snapshot->layers) {
    if (note && note->HasName(Note::kCreated, layer.VersionName()) &&
        !note->Has(Note::kCreated, layer.VersionName(), layer.CreationText())) {
      return Error{ErrorKind::kNotFound,
                   Concat(Printable(NameOfLayer(layer)),
                          " is not the data that the launcher pinned, since the ",
                          "secret was deleted and made again; start the job again")};
    }
  }
  if (variables.handed.contains(kPinnedName) && !variables.chosen.contains(kPathName) &&
      PinsOf(*load.snapshot) != TextOf(variables.present, kPinnedName)) {
    const std::string advice =
        load.settings.stage.empty()
            ? Concat("its conf files are not this process's; export ", kPathName,
                     " before the launcher")
            : Concat("its pod differs from this one; give all the same ", kPathAnnotation);
    return BadSetting(Concat("the launcher read ",
                             Printable(TextOf(variables.present, kPinnedName)), ", so ", advice));
  }
  return Ok();
}

Status CheckOneVersion(const LoadResult& load, const Variables& variables, std::string_view why,
                       WallTime now) {
  if (!load.settings.launch.spans_nodes()) return Ok();
  if (Status versioned = CheckVersioned(*load.snapshot); !versioned.ok()) return versioned;
  if (!IsUnsettled(load, variables, now)) return Ok();
  if (!load.settings.stage.empty()) return AskForPinnedAnnotation(*load.snapshot);
  return BadSetting(Concat(
      "it changed in the ten minutes before this node started, and the ranks cannot compare their ",
      "settings (", why, "); start the job again with ", kPinnedName, "=",
      QuotedPins(*load.snapshot).view(), " before the command on every node"));
}

Status CheckOneVersionForPods(const LoadResult& load) {
  Status versioned = CheckVersioned(*load.snapshot);
  if (!versioned.ok() || load.settings.kv.IsPinned()) return versioned;
  return AskForPinnedAnnotation(*load.snapshot);
}

void MarkCreationTimes(const Snapshot& snapshot, Note& note) {
  for (const Layer& layer : snapshot.layers) {
    if (layer.created) note.Add(Note::kCreated, layer.VersionName(), layer.CreationText());
  }
}

}  // namespace env_vault
