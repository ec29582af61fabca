#include "load/one_version.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// The nodes of a job are taken to start within this time of each other.
constexpr Duration kLongestStart = std::chrono::minutes(10);

}  // namespace

std::string PinsOf(const Snapshot& snapshot) {
  std::vector<SecretPath> pins = snapshot.Paths();
  std::erase_if(pins, [](const SecretPath& path) { return path.version == 0; });
  return FormatSecretPaths(pins);
}

bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now) {
  const Settings& settings = load.settings;
  const Launch& launch = settings.launch;
  // Had the launcher run below srun or mpirun, it would have stopped. So it ran above, and once.
  const std::optional<Note>& note = settings.hand_over.note;
  if (note && note->is_unsettled && variables.handed.contains(kPinnedName) &&
      !launch.starter_spans_nodes)
    return true;
  const WallTime since = std::max(now - kLongestStart, launch.started.value_or(WallTime()));
  for (size_t at = 0; at < settings.kv.paths.size() && !settings.kv.as_of; ++at) {
    const Layer& layer = load.snapshot->layers[at];
    // With the job's start to go by, all nodes take the same version from a mirror.
    const bool is_recent =
        layer.counts_from ? !launch.started && layer.counts_from >= since : layer.created >= since;
    if (settings.kv.paths[at].version == 0 && is_recent) return true;
  }
  return false;
}

Status CheckOneVersion(const LoadResult& load, const Variables& variables, WallTime now) {
  const std::optional<Note>& note = load.settings.hand_over.note;
  const bool spans_nodes = load.settings.launch.spans_nodes();
  for (const Layer& layer : load.snapshot->layers) {
    const std::string name = NameOfLayer(layer);
    if (spans_nodes && layer.path.version == 0) {
      return BadSetting(Concat(Printable(name),
                               " is on a KV v1 mount, which keeps no versions, so ",
                               "this job's nodes could read different data; run `vault kv ",
                               "enable-versioning` on it"));
    }
    if (note && note->HasName(Note::kCreated, layer.VersionName()) &&
        !note->Has(Note::kCreated, layer.VersionName(), layer.CreationText())) {
      return Error{ErrorKind::kNotFound,
                   Concat(Printable(name), " is not the data that the launcher pinned, since the ",
                          "secret was deleted and made again; start the job again")};
    }
  }
  if (variables.handed.contains(kPinnedName) && !variables.chosen.contains(kPathName) &&
      PinsOf(*load.snapshot) != TextOf(variables.present, kPinnedName)) {
    return BadSetting(Concat(
        "the launcher read ", Printable(TextOf(variables.present, kPinnedName)),
        ", so its conf files are not this process's; export ", kPathName, " before the launcher"));
  }
  if (!spans_nodes || !IsUnsettled(load, variables, now)) return Ok();
  const std::string pins = FormatSecretPaths(load.snapshot->Paths());
  return BadSetting(
      Concat("it changed in the ten minutes before this node started, so the job's nodes may have ",
             "different versions; start the job again in a new shell, with this line on every "
             "node: export ",
             kPinnedName, "=", QuotedForShell(Printable(pins, SIZE_MAX)).view()));
}

void MarkCreationTimes(const Snapshot& snapshot, Note& note) {
  for (const Layer& layer : snapshot.layers) {
    if (layer.created) note.Add(Note::kCreated, layer.VersionName(), layer.CreationText());
  }
}

}  // namespace env_vault
