#include "compare/ten_minute_rule.h"

#include "base/printable.h"
#include "base/text.h"
#include "compare/cumem.h"
#include "compare/releases.h"

namespace env_vault {
namespace {

// The nodes of a job are taken to start within this time of each other.
constexpr Duration kLongestStart = std::chrono::minutes(10);
// Slurm's clock is taken to be at most this far ahead of Vault's.
constexpr Duration kClockSlack = std::chrono::seconds(30);

Status CheckVersioned(const LoadResult& load) {
  for (const Layer& layer : load.SecretLayers()) {
    if (layer.path.version == 0)
      return HasNoVersions(layer.path.path, "by which this job's nodes could read the same data");
  }
  return Ok();
}

// Gives the NCCL_CUMEM_ENABLE that the library will get, which takes an empty one as unset.
std::string CuMemOf(const Resolution& resolution, const Variables& variables, AskNext ask_next) {
  const auto answer = std::ranges::find(resolution.answers, kCuMemName, &Answer::name);
  if (answer != resolution.answers.end()) return std::string(answer->value.value_or(""));
  if (ask_next == nullptr || resolution.locks.On(kCuMemName) != nullptr)
    return std::string(TextOf(variables.present, kCuMemName));
  const char* value = ask_next(kCuMemName);
  return value == nullptr ? "" : value;
}

}  // namespace

bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now) {
  const Settings& settings = load.settings;
  const Scheduling& scheduling = settings.scheduling;
  // A launcher above srun or mpirun ran once, so its pin is every node's.
  const NodeNote& above = settings.hand_over.node;
  if (above.is_unsettled && variables.handed.contains(kPinnedName) &&
      (above.is_below_starter || !scheduling.starter_spans_nodes))
    return true;
  const WallTime since =
      std::max(now - kLongestStart, scheduling.started.value_or(WallTime()) - kClockSlack);
  for (size_t at = 0; at < settings.kv.paths.size() && !settings.kv.as_of; ++at) {
    const Layer& layer = load.SecretLayers()[at];
    // With the job's start to go by, all nodes take the same version from a mirror.
    const bool is_recent = layer.counts_from ? !scheduling.started && layer.counts_from >= since
                                             : layer.created >= since;
    if (settings.kv.paths[at].version == 0 && (is_recent || !settings.stage.empty())) return true;
  }
  return false;
}

Result<Decision> DecideForRank(const LoadResult& load, const Variables& variables,
                               const JobLibrary& library, AskNext ask_next) {
  Result<Decision> decision = Decide(load, variables, Deliverer::kPlugin);
  const Settings& settings = load.settings;
  const bool is_launched = settings.hand_over.note || !settings.stage.empty();
  if (!decision.ok() || !is_launched || !settings.scheduling.spans_nodes() ||
      library.kind == Library::kUnknown)
    return decision;
  const std::string why =
      WhyCannotCompare(library, settings.compare, CuMemOf(*decision, variables, ask_next).c_str());
  if (why.empty()) return decision;
  RETURN_IF_ERROR(CheckVersioned(load));
  if (!IsUnsettled(load, variables, system_clock.Now())) return decision;
  if (!settings.stage.empty()) {
    return BadSetting(Concat(
        "its pods start at different times, and the ranks cannot compare their settings (", why,
        "), so each path needs a version; set the annotation ", kPathAnnotation, " to ",
        QuotedForShell(Printable(FormatSecretPaths(load.snapshot->Paths()), SIZE_MAX)).view()));
  }
  return BadSetting(Concat(
      "it changed in the ten minutes before this node started, and the ranks cannot compare their ",
      "settings (", why, "); start the job again with ", kPinnedName, "=",
      QuotedForShell(Printable(load.Pins(), SIZE_MAX)).view(),
      " before the command on every node"));
}

}  // namespace env_vault
