#include "launch/plan.h"

#include <filesystem>

#include "base/printable.h"
#include "base/text.h"
#include "job/decision.h"
#include "job/env_plugin.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

// The folder below which a container sees the hand-over's files. Under Apptainer's --contain, a
// folder cannot be mounted at its own path in /dev/shm.
constexpr std::string_view kInContainer = "/.nccl-vault";

// Builds a plan on the user's own variables, and notes each change so that it can be taken back.
class PlanBuilder {
 public:
  PlanBuilder(Environment own, Note note, WipedText key)
      : plan_{std::move(own)}, note_(std::move(note)), key_(std::move(key)) {}

  void Hand(const std::string& name, Value value) {
    const auto own = plan_.environment.extract(name);
    if (own && MayStandInNote(name) && !plan_.stated.contains(name))
      note_.displaced[name] = own.mapped();
    plan_.stated.insert(name);
    if (!value) return;
    plan_.environment[name] = *value;
    Mark(Note::kHanded, name, *value);
  }

  void PutPluginInCharge(const std::string& command, bool with_guard) {
    Hand(kPluginName, PluginBeside(command));
    Hand(kRequiredName, "1");
    if (!with_guard) return;
    Hand(kGuardName, kGuardValue);
    if (!plan_.environment.contains(kContainerGuardName)) State(kContainerGuardName, kGuardValue);
  }

  void Mark(Note::Mark mark, std::string_view name, std::string_view value) {
    MarkVariable(mark, name, value, key_, note_);
  }

  bool IsHanded(const std::string& name) const { return plan_.stated.contains(name); }

  LaunchPlan Finish() && {
    State(kNoteName, FormatNote(note_));
    if (!key_.empty()) State(kKeyName, Concat(note_.folder, ":", key_.view()));
    return std::move(plan_);
  }

 private:
  void State(const std::string& name, std::string_view value) {
    plan_.environment[name] = value;
    plan_.stated.insert(name);
  }

  LaunchPlan plan_;
  Note note_;
  WipedText key_;
};

bool IsForOtherNodes(const std::string& name) {
  const Setting* setting = FindSetting(name);
  if (setting == nullptr) return HasNcclPrefix(name);
  return setting->scope != Setting::kNode && setting->kind != Setting::kSecret;
}

// The settings and the user's own tuning. Each node's launcher gets the entries for itself.
std::string Carried(const LaunchPlan& plan) {
  Environment carried;
  for (const std::string& name : plan.forwarded) {
    const bool is_entry = plan.stated.contains(name) && !IsSettingName(name);
    const std::string& value = plan.environment.at(name);
    const Setting* setting = FindSetting(name);
    const bool has_password =
        setting != nullptr && setting->kind == Setting::kAddress && Contains(value, "@");
    if (!is_entry && !has_password && name != kKeyName) carried[name] = value;
  }
  return Pack(carried);
}

}  // namespace

std::vector<VariableChange> LaunchPlan::ChangesFrom(const Environment& process) const {
  std::vector<VariableChange> changes;
  std::set<std::string> removed = stated;
  for (const auto& [name, value] : process) removed.insert(name);
  for (const std::string& name : removed) {
    if (!environment.contains(name)) changes.push_back({name});
  }
  for (const auto& [name, value] : environment) {
    if (stated.contains(name) || FindVariable(process, name) != value)
      changes.push_back({name, value});
  }
  return changes;
}

std::string PluginBeside(const std::string& command) {
  const std::filesystem::path bin = std::filesystem::path(command).parent_path();
  return (bin / ENV_VAULT_BIN_TO_LIB / kOurPluginFile).lexically_normal();
}

LaunchPlan PlanHandOver(const Job& job, const LoadResult& load, const Variables& variables,
                        const Resolution& resolution, Launcher launcher) {
  const Settings& settings = load.settings;
  for (const Layer& layer : load.snapshot->layers) {
    if (layer.created) launcher.note.Add(Note::kCreated, layer.VersionName(), layer.CreationText());
  }
  PlanBuilder builder(WithoutHandOver(job.process, settings.hand_over), launcher.note,
                      launcher.key);
  builder.PutPluginInCharge(launcher.command, settings.hand_over.is_strict);
  if (!launcher.displaced_plugin.empty()) builder.Hand(kNextName, launcher.displaced_plugin);
  if (const std::string pins = PinsOf(*load.snapshot); !pins.empty())
    builder.Hand(kPinnedName, pins);

  for (const Answer& answer : resolution.answers) {
    const std::string& name = answer.name;
    // The plugin serves a graph file from behind the guard.
    if (answer.route == Route::kEnvironment && answer.decider != Decider::kEnvironment &&
        !builder.IsHanded(name))
      builder.Hand(name, launcher.left_out.contains(name) ? Value() : answer.value);
    const bool is_told = launcher.is_task_prolog ? variables.told.contains(name)
                                                 : !resolution.need_version.contains(name);
    if (answer.Overrules() && is_told) builder.Mark(Note::kTold, name, answer.own.value_or(""));
  }
  // Other nodes and libraries may have entries that this one lacks, so any condition counts.
  const Selection anywhere = Select(*load.snapshot, [](const Condition&) { return true; });
  const auto matters = [&](const std::string& name) {
    return anywhere.offers.contains(name) || IsTuning(name, settings.exports);
  };
  for (const auto& [name, value] : variables.own) {
    const bool is_chosen = variables.chosen.contains(name);
    if (matters(name) && (is_chosen || !builder.IsHanded(name)))
      builder.Mark(is_chosen ? Note::kChosen : Note::kKept, name, value);
  }

  LaunchPlan plan = std::move(builder).Finish();
  for (const auto& [name, value] : plan.environment) {
    const bool is_entry = anywhere.offers.contains(name) && IsTuning(name, settings.exports);
    if (IsForOtherNodes(name) || is_entry || name == kKeyName) plan.forwarded.insert(name);
  }
  if (!launcher.is_task_prolog && !launcher.note.is_for_mpi_rank)
    plan.environment[kCarrierName] = Carried(plan);
  return plan;
}

LaunchPlan PlanFailure(const Environment& process, const std::string& command,
                       const std::string& cause) {
  PlanBuilder builder(PlanWithdrawal(process).environment,
                      {.failure = Printable(cause, kMaxFailureBytes)}, {});
  builder.PutPluginInCharge(command, true);
  return std::move(builder).Finish();
}

LaunchPlan PlanWithdrawal(const Environment& process) {
  LaunchPlan plan{WithoutHandOver(process, FindHandOver(process))};
  for (const auto& [name, value] : plan.environment) {
    if (IsForOtherNodes(name)) plan.forwarded.insert(name);
  }
  return plan;
}

LaunchPlan PlanContainer(LaunchPlan plan, const Job& job, const Launcher& launcher,
                         const std::string& root, const std::string& records) {
  const auto forward = [&plan](const std::string& name, std::string_view value) {
    plan.environment[name] = value;
    plan.forwarded.insert(name);
  };
  // The image lacks the host's conf files. Their facts are each node's own, and lie in its folder.
  for (const auto& [name, value] : job.environment) {
    if (FindSetting(name) != nullptr && IsForOtherNodes(name) && name != kFactsName &&
        !plan.environment.contains(name))
      forward(name, value);
  }
  const std::string command = Concat(kInContainer, "/bin/nccl-vault");
  const std::string& folder = launcher.note.folder;
  plan.mounts = {{launcher.command, command, false},
                 {PluginBeside(launcher.command), PluginBeside(command), false},
                 {Concat(root, "/", folder), Concat(kInContainer, "/", folder), true}};
  forward(kRootName, kInContainer);
  if (!records.empty()) {
    plan.mounts.push_back({records, Concat(kInContainer, "/records"), true});
    forward(kReportName, plan.mounts.back().target);
  }
  plan.launcher = {command, "exec", "--plugin", "--"};
  return plan;
}

std::vector<VariableChange> ChangesWithoutPlugin(const Environment& process,
                                                 const Resolution& resolution) {
  std::vector<VariableChange> changes;
  for (const char* name : {kGuardName, kContainerGuardName}) {
    if (FindVariable(process, name) == kGuardValue) changes.push_back({name});
  }
  for (const Answer& answer : resolution.answers) {
    if (answer.NeedsExport())
      changes.push_back({answer.name, std::optional<std::string>(answer.value)});
  }
  return changes;
}

}  // namespace env_vault
