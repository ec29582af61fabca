// `env --plugin --format container`, for the recipes of Apptainer and pyxis. Besides the variables
// it prints bash arrays: nccl_vault_mounts, with a source, a target and ro or rw for each;
// nccl_vault_names, which the container needs; and nccl_vault_launcher.

#include "base/printable.h"
#include "base/text.h"
#include "job/record/destination.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/print.h"

namespace env_vault {
namespace {

// Under Apptainer's --contain, a folder cannot be mounted at its own path in /dev/shm.
constexpr char kCommandInside[] = "/.nccl-vault/bin/nccl-vault";
constexpr char kFolderInside[] = "/.nccl-vault/job";
constexpr char kRecordsInside[] = "/.nccl-vault/records";

using Words = std::vector<std::string>;

// Moves the job's files to where a container sees them, and gives the mounts.
Words MoveInside(const Job& job, const Settings& settings, LaunchPlan& plan) {
  // The image lacks the node's conf files. Their facts are each node's own, and lie in its folder.
  for (const auto& [name, value] : job.environment) {
    if (FindSetting(name) != nullptr && IsForOtherNodes(name, plan) && name != kFactsName)
      plan.environment.emplace(name, value);
  }
  NodeNote node = FindHandOver(plan.environment).node;
  Words mounts = {OwnCommand(),
                  kCommandInside,
                  "ro",
                  PluginBeside(OwnCommand()),
                  PluginBeside(kCommandInside),
                  "ro",
                  node.folder,
                  kFolderInside,
                  "rw"};
  plan.environment[kRootName] = node.folder = kFolderInside;
  plan.environment[kNodeNoteName] = FormatNote(node);
  const RecordDestination records = RecordDestination::Of(settings, true);
  if (records.MakeFolderInTime()) {
    mounts.insert(mounts.end(), {records.folder, kRecordsInside, "rw"});
    plan.environment[kReportName] = kRecordsInside;
  }
  return mounts;
}

void AppendArray(std::string_view name, const Words& words, WipedText& out) {
  out.Append(name).Append("=(");
  for (const std::string& word : words) out.Append(' ').Append(QuotedForShell(word).view());
  out.Append(" )\n");
}

}  // namespace

Status RunEnvForContainer(const Job& job) {
  const Job heir = Inherit(job);
  Result<Launched> launched = Launch(heir, kContainer);
  RETURN_IF_ERROR(launched);
  auto& [plan, settings] = *launched;
  const bool is_on = plan.environment.contains(kNoteName);
  const Words mounts = is_on ? MoveInside(heir, settings, plan) : Words();
  Words names;
  for (const auto& [name, value] : plan.environment) {
    if (IsForOtherNodes(name, plan) || name == kNodeNoteName) names.push_back(name);
  }
  WipedText text = ForShell(plan.ChangesFrom(job.process));
  AppendArray("nccl_vault_mounts", mounts, text);
  AppendArray("nccl_vault_names", names, text);
  AppendArray("nccl_vault_launcher",
              is_on ? Words{kCommandInside, "exec", "--plugin", "--"} : Words(), text);
  return Print(text.view());
}

}  // namespace env_vault
