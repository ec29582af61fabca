#include "handover/apptainer_hook.h"

#include "base/printable.h"
#include "base/text.h"
#include "host/apptainer.h"
#include "host/conf_files.h"
#include "host/guard.h"
#include "host/node_facts.h"

namespace env_vault {
namespace {

constexpr size_t kHookPartBytes = 4000;  // What fits a line of a TaskProlog.

bool FitsBindList(std::string_view path) {
  return path.find_first_of(",:\\\"") == std::string_view::npos && !HasControlCharacter(path);
}

// The hand-over's variables, and the settings of the conf files, which the image lacks. A locked
// name has + before it, or - if it must be unset.
Environment VariablesInside(const Job& job, const Resolution& resolution, const LaunchPlan& plan) {
  Environment inside = WithConfFiles(plan.environment, job.conf_files);
  std::erase_if(inside, [&](const auto& variable) {
    const std::string& name = variable.first;
    if (const Setting* setting = FindSetting(name))
      return setting->IsBorrowed() || setting->scope == Setting::kNode;
    return !plan.stated.contains(name) || !plan.environment.contains(name);
  });
  inside.erase(kContainerGuardName);
  for (const Answer& answer : resolution.answers) {
    if (answer.route != Route::kEnvironment || answer.name == kGuardName) continue;
    if (answer.decider == Decider::kLock) {
      inside.erase(answer.name);
      inside[Concat(answer.value ? "+" : "-", answer.name)] = answer.value.value_or("");
    } else if (answer.entry != nullptr) {
      // The secret's value counts if Apptainer drops the user's own.
      inside[answer.name] = answer.entry->value.view();
    }
  }
  if (!plan.environment.contains(kFactsName)) inside.erase(kFactsName);

  // Slurm's own names would change what MPI and Lightning do under --cleanenv.
  Environment task = DescribeTask(plan.environment);
  task[kTaskHostName] = HostName();
  task[kFactsName] = FactsOfConfFiles(job.conf_files);
  inside[kTaskName] = Pack(task);
  return inside;
}

}  // namespace

Status AddApptainerHook(const Job& job, const HookFiles& files, const Resolution& resolution,
                        LaunchPlan& plan) {
  Environment inside = VariablesInside(job, resolution, plan);
  std::vector<Mount> mounts = {{files.hook, std::string(kHookTarget), false}};
  const auto mount = [&](const std::string& source, std::string_view name, bool is_writable) {
    return mounts.emplace_back(Mount{source, Concat(kInContainer, "/", name), is_writable}).target;
  };
  inside[kPluginName] = mount(files.plugin, "libnccl-env-vault.so", false);
  if (!files.mirror.empty()) inside[kMirrorName] = mount(files.mirror, "mirror", false);
  if (!files.records.empty() && FitsBindList(files.records))
    inside[kReportName] = mount(files.records, "records", true);
  if (!files.kept_read.empty()) {
    mount(files.kept_read, files.kept_read.substr(files.kept_read.rfind('/') + 1), false);
    inside[kRootName] = Concat(kInContainer, "/");
  }

  std::vector<std::string> binds;
  if (const std::string_view own = TextOf(plan.environment, kBindListName); !own.empty())
    binds.emplace_back(own);
  for (const auto& [source, target, is_writable] : mounts) {
    if (!FitsBindList(source)) {
      return BadSetting(Concat("Apptainer cannot mount ", QuotedPath(source), " for ", kHookName,
                               "; use a path with no comma, colon, quote or backslash"));
    }
    binds.push_back(Concat(source, ":", target, is_writable ? "" : ":ro"));
  }
  plan.environment[kBindListName] = Join(binds, ",");
  const std::string data = Pack(inside);
  for (size_t at = 0; at < data.size(); at += kHookPartBytes)
    plan.environment[Concat(kHookDataPrefix, at / kHookPartBytes)] =
        data.substr(at, kHookPartBytes);
  return Ok();
}

}  // namespace env_vault
