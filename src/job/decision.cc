#include "job/decision.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr std::string_view kBeforeEachRank = "put `nccl-vault exec --plugin --` before each rank";

template <typename Names>
std::string ListNames(const Names& names) {
  return Printable(Join(names, ", "), 4000);
}

std::string NeedsVersion(const std::set<std::string>& names) {
  return Concat("the library's version decides ", ListNames(names),
                "; give --nccl, or nccl:VERSION or rccl:VERSION in NCCL_ENV_VAULT_FACTS");
}

// A command cannot leave an entry to the plugin if there is none, or if that would be too late.
Status CheckPassable(const Resolution& resolution, const Settings& settings, Deliverer deliverer) {
  const bool has_plugin = deliverer == Deliverer::kLauncher;
  std::set<std::string> open = resolution.need_version;
  std::erase_if(open, [&](const std::string& name) {
    if (has_plugin) return !IsTuning(name, settings.exports) || !ReadsBeforePlugins(ReaderOf(name));
    return !IsPassedWithoutPlugin(name, settings.exports);
  });
  if (!open.empty()) return BadSetting(NeedsVersion(open));
  for (const Answer& answer : resolution.answers) {
    if (answer.route == Route::kEnvironment && !IsVariableName(answer.name)) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(answer.name), " is no valid variable name; rename it")};
    }
  }
  return Ok();
}

// With no plugin to follow, what a batch script gets for its own node would be used on all.
Status CheckSameOnEveryNode(const Resolution& resolution, const LoadResult& load) {
  const Settings& settings = load.settings;
  // A fact that the user gives holds for the whole job, unlike one from a node's conf file.
  const auto is_of_node = [&](const Condition& one) {
    return !IsVersion(one.fact) && (load.node.has_conf_facts ||
                                    (one.fact != Fact::kTag && !settings.facts.contains(one.fact)));
  };
  std::set<std::string_view> names;
  for (const Layer& layer : load.snapshot->layers) {
    for (const Entry& entry : layer.payload.entries()) {
      const auto [name, conditions] = SplitEntryName(entry.name);
      const bool counts = name == kLockListName || IsPassedWithoutPlugin(name, settings.exports);
      if (counts && std::ranges::any_of(conditions, is_of_node)) names.insert(name);
    }
  }
  for (const Answer& answer : resolution.answers) {
    if (answer.decider == Decider::kEnvironment && answer.entry != nullptr)
      names.erase(answer.name);
  }
  if (names.empty()) return Ok();
  return BadSetting(Concat(
      "each node has its own ", ListNames(names),
      ", but all of this job's nodes would inherit this one's; source the Slurm prologue, or ",
      kBeforeEachRank, ", for an old NCCL without --plugin"));
}

bool DependsOnVersion(const Entry* entry) {
  return entry != nullptr && std::ranges::any_of(SplitEntryName(entry->name).conditions,
                                                 [](auto& one) { return IsVersion(one.fact); });
}

// Fails if the process started with a hand-over that was made for another node, and it matters.
Status CheckInherited(const Resolution& resolution, const Settings& settings,
                      const Variables& variables) {
  const NodeNote& node = settings.hand_over.node;
  // Under a scheduler Open MPI's daemons inherit the environment, and over ssh they do not.
  if (settings.scheduling.open_mpi_spans_nodes && !node.is_for_mpi_rank &&
      settings.scheduling.allocation.empty()) {
    return BadSetting(Concat("Open MPI starts the ranks on other nodes without their settings; ",
                             kBeforeEachRank));
  }
  if (node.origin == OriginOf(TextOf(variables.present, kNoteName), settings)) return Ok();
  std::vector<std::string_view> wrong;
  for (const Answer& answer : resolution.answers) {
    const bool was_due = variables.handed.contains(answer.name) || !DependsOnVersion(answer.entry);
    const bool may_be_read =
        ReadsBeforePlugins(answer.reader) || (answer.reader == Reader::kFabric && was_due);
    if (may_be_read && answer.route == Route::kEnvironment && answer.present != answer.value &&
        !variables.chosen.contains(answer.name))
      wrong.push_back(answer.name);
  }
  if (wrong.empty()) return Ok();
  return BadSetting(Concat("the launcher ran on another node, and this one needs its own ",
                           ListNames(wrong), " before the program starts; ", kBeforeEachRank,
                           ", and give prologue.sh --each-rank if you use it"));
}

Status CheckLaunchersData(const LoadResult& load, const Variables& variables) {
  const std::optional<Note>& note = load.settings.hand_over.note;
  for (const Layer& layer : load.snapshot->layers) {
    if (note && note->marks.HasName(Marks::kCreated, layer.VersionName()) &&
        !note->marks.Has(Marks::kCreated, layer.VersionName(), layer.CreationText())) {
      return Error{ErrorKind::kNotFound,
                   Concat(Printable(NameOfLayer(layer)),
                          " is not the data that the launcher pinned, since the ",
                          "secret was deleted and made again; start the job again")};
    }
  }
  if (variables.handed.contains(kPinnedName) && !variables.asks_for_other_data &&
      load.Pins() != TextOf(variables.present, kPinnedName)) {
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

// The one warning about what is overruled or lost, or nothing.
std::string DescribeLosses(const Resolution& resolution, const Settings& settings,
                           const Variables& variables, Deliverer deliverer) {
  std::vector<std::string_view> overruled;
  std::vector<std::string_view> unlocked;
  std::vector<std::string_view> late;
  for (const Answer& answer : resolution.answers) {
    if (!answer.IsInSecret() || resolution.need_version.contains(answer.name)) continue;
    const bool is_exported = answer.route == Route::kEnvironment;
    if (answer.Overrules() && !variables.told.contains(answer.name) &&
        (is_exported || deliverer != Deliverer::kCommand)) {
      overruled.push_back(answer.name);
      if (answer.lock == nullptr) unlocked.push_back(answer.name);
    }
    // A command names what it leaves out.
    if (answer.IsLate() && answer.reader == Reader::kProcess && IsKnownTuning(answer.name) &&
        (is_exported || !settings.hand_over.note))
      late.push_back(answer.name);
  }
  std::vector<std::string> parts;
  if (!overruled.empty()) parts.push_back("overrules the environment for: " + ListNames(overruled));
  if (!unlocked.empty()) {
    parts.push_back(Concat("to keep yours for one run, set NCCL_ENV_VAULT_OVERRIDE=",
                           Printable(unlocked.front()), unlocked.size() > 1 ? ",..." : ""));
  }
  if (!late.empty()) parts.push_back("comes too late for: " + ListNames(late));
  return Join(parts, "; ");
}

}  // namespace

std::string NeedsHardware(const Node& node, const std::set<std::string>& names) {
  std::vector<std::string_view> facts;
  facts.reserve(node.unnamed.size());
  for (const Fact fact : node.unnamed) facts.push_back(NameOf(fact));
  return Concat("cannot tell this node's ", Join(facts, " or "), ", which may decide ",
                ListNames(names), "; give it in NCCL_ENV_VAULT_FACTS");
}

Result<Decision> Decide(const LoadResult& load, const Variables& variables, Deliverer deliverer) {
  if (!load.snapshot.ok()) return load.snapshot.error();
  const Settings& settings = load.settings;
  Result<Resolution> resolution =
      Resolve(*load.snapshot, settings, variables, load.node, deliverer);
  RETURN_IF_ERROR(resolution);
  Decision decision{std::move(*resolution)};

  const std::optional<Note>& note = settings.hand_over.note;
  const bool is_launched = note || deliverer == Deliverer::kLauncher || !settings.stage.empty();
  Status status = is_launched ? CheckLaunchersData(load, variables) : Ok();
  if (status.ok() && deliverer != Deliverer::kPlugin)
    status = CheckPassable(decision, settings, deliverer);
  if (status.ok() && deliverer == Deliverer::kCommand &&
      settings.scheduling.is_script_of_several_nodes)
    status = CheckSameOnEveryNode(decision, load);
  if (status.ok() && deliverer == Deliverer::kPlugin && note)
    status = CheckInherited(decision, settings, variables);
  RETURN_IF_ERROR(status);

  if (!decision.need_hardware.empty()) {
    std::string line = NeedsHardware(load.node, decision.need_hardware);
    if (is_launched) return BadSetting(line);
    decision.warnings.push_back(std::move(line));
  }
  if (deliverer == Deliverer::kPlugin && !decision.need_version.empty())
    decision.warnings.push_back(NeedsVersion(decision.need_version));
  if (std::string line = DescribeLosses(decision, settings, variables, deliverer); !line.empty())
    decision.warnings.push_back(std::move(line));
  return decision;
}

}  // namespace env_vault
