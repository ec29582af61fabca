#include "launch/plan.h"

#include <filesystem>

#include "base/printable.h"
#include "base/text.h"
#include "job/conf_files.h"
#include "job/env_plugin.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

// Builds a plan on the user's own variables, and notes each change so that it can be taken back.
struct PlanBuilder {
  void State(const std::string& name, std::string_view value) {
    plan.environment[name] = value;
    plan.stated.insert(name);
  }

  void Hand(const std::string& name, Value value) {
    if (!plan.stated.insert(name).second) return;
    const auto own = plan.environment.extract(name);
    if (own && MayBeCopied(name)) State(Concat(kReplacedPrefix, name), own.mapped());
    if (!value) return;
    State(name, *value);
    MarkVariable(Marks::kHanded, name, *value, hand_over);
  }

  void PutPluginInCharge(const std::string& command, bool with_guard) {
    Hand(kPluginName, PluginBeside(command));
    Hand(kRequiredName, "1");
    if (!with_guard) return;
    Hand(kGuardName, kGuardValue);
    if (!plan.environment.contains(kContainerGuardName)) State(kContainerGuardName, kGuardValue);
  }

  LaunchPlan plan;
  HandOver hand_over;
};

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
                        const Resolution& resolution, Groundwork groundwork) {
  const Settings& settings = load.settings;
  PlanBuilder builder{{Withdrawn(job.process)}, std::move(groundwork.hand_over)};
  auto& [plan, hand_over] = builder;
  builder.PutPluginInCharge(groundwork.command, settings.is_strict);
  if (!groundwork.displaced_plugin.empty()) builder.Hand(kNextName, groundwork.displaced_plugin);
  if (!load.Pins().empty()) builder.Hand(kPinnedName, load.Pins());
  if (!settings.file.empty()) builder.Hand(kFileName, settings.file);
  for (const Answer& answer : resolution.answers) {
    if (answer.route == Route::kEnvironment && answer.decider != Decider::kEnvironment)
      builder.Hand(answer.name, answer.value);
  }

  // The program's choice must be told from the user's for every name that some node may get.
  for (const std::string_view offered : SelectAnywhere(*load.snapshot).names) {
    const std::string name(offered);
    if (IsTuning(name, settings.exports)) plan.entries.insert(name);
    if (variables.chosen.contains(name)) {
      hand_over.note->marks.Add(Marks::kChosen, name);
    } else if (plan.environment.contains(name) && !plan.stated.contains(name)) {
      MarkVariable(Marks::kKept, name, plan.environment.at(name), hand_over);
    }
  }
  // A secret that is made again repeats its numbers.
  for (const Layer& layer : load.snapshot->layers) {
    if (layer.created)
      hand_over.note->marks.Add(Marks::kCreated, layer.VersionName(), layer.CreationText());
  }
  MarkSource({WithConfFiles(plan.environment, job.conf_files), job.library, plan.environment},
             settings.stage.empty() && load.UsesVault(), hand_over.node);

  const std::string note = FormatNote(*hand_over.note);
  hand_over.node.origin = OriginOf(note, settings);
  builder.State(kNoteName, note);
  builder.State(kNodeNoteName, FormatNote(hand_over.node));
  return std::move(plan);
}

LaunchPlan PlanFailure(const Environment& process, const std::string& command,
                       const std::string& cause) {
  PlanBuilder builder{{Withdrawn(process)}, {Note{.failure = Printable(cause, kMaxFailureBytes)}}};
  builder.PutPluginInCharge(command, true);
  builder.State(kNoteName, FormatNote(*builder.hand_over.note));
  return std::move(builder.plan);
}

Environment Withdrawn(const Environment& process) {
  return WithoutHandOver(process, FindHandOver(process));
}

Environment ForAnotherJob(const Environment& process) {
  Environment own = Withdrawn(process);
  std::erase_if(own, [](const auto& variable) {
    const Setting* setting = FindSetting(variable.first);
    return setting != nullptr && setting->scope == Setting::kJob;
  });
  return own;
}

bool IsForOtherNodes(const std::string& name, const LaunchPlan& plan) {
  const Setting* setting = FindSetting(name);
  if (setting == nullptr) return HasNcclPrefix(name) || plan.entries.contains(name);
  return setting->scope != Setting::kNode && setting->kind != Setting::kSecret;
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
