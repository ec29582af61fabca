#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "compare/ten_minute_rule.h"
#include "job/job_folder.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/pod.h"

namespace env_vault {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPodFieldsBytes = 4 << 20;

Result<Pod> ReadPod(const std::string& folder) {
  std::string fields;
  for (const char* file : {"/labels", "/annotations"}) {
    const Result<WipedText> text = ReadFile(folder + file, kMaxPodFieldsBytes);
    if (!text.ok())
      return BadSetting(Concat("cannot read ", Quoted(folder + file), ": ", text.error().message));
    fields.append(text->view()).append("\n");
  }
  return Pod::From(fields);
}

// Gives the settings that have nothing to do with reaching Vault.
Environment PlainSettings(const Environment& environment) {
  Environment settings;
  for (const Setting& setting : AllSettings()) {
    const std::string_view value = TextOf(environment, setting.name);
    if (!setting.IsBorrowed() && setting.kind == Setting::kPlain && !value.empty())
      settings.emplace(setting.name, value);
  }
  return settings;
}

// The training image needs nothing of ours.
Status CopyPrograms(const std::string& folder) {
  const std::string own = OwnCommand();
  const std::string copy = folder + "/bin/nccl-vault";
  for (const auto& [from, to] : {std::pair(own, copy), {PluginBeside(own), PluginBeside(copy)}}) {
    std::error_code error;
    fs::create_directories(fs::path(to).parent_path(), error);
    if (!error) fs::copy_file(from, to, fs::copy_options::overwrite_existing, error);
    if (!error) fs::permissions(to, static_cast<fs::perms>(0755), error);
    if (error) return Error{ErrorKind::kSystem, Concat(Quoted(from), ": ", error.message())};
  }
  return Ok();
}

}  // namespace

Status RunStage(const Job& job, const StageOptions& options) {
  // Kubernetes may run an init container again, and the others must keep what they had.
  const JobFolder folder = JobFolder::OfPod(options.folder);
  if (folder.ReadSettings().ok()) return Ok();
  if (TextOf(job.environment, kPathName).empty()) {
    return BadSetting(Concat("the annotation ", kPathAnnotation,
                             " is empty or missing; give it a path such as secret/nccl@7"));
  }
  const Result<Pod> pod = ReadPod(options.pod);
  RETURN_IF_ERROR(pod);
  Job of_pod = job;
  if (!pod->job.empty()) of_pod.environment[kJobName] = pod->job;
  of_pod.environment[kFactsName] += ",host:" + options.node;
  const LoadResult load = Load(of_pod, {Purpose::kLauncher, SayProgress});
  if (!load.snapshot.ok()) return load.Failure();
  if (const Status one = pod->is_one_of_several ? CheckOneVersionForPods(load) : Ok(); !one.ok())
    return load.Failure(one.error());

  umask(022);
  Status left = CopyPrograms(options.folder);
  // The pod's containers may each run as another user.
  if (left.ok()) left = folder.Write(*load.snapshot, PlainSettings(of_pod.environment), 0644);
  if (!left.ok()) {
    return Error{left.error().kind,
                 Concat("cannot fill ", Quoted(options.folder), ": ", left.error().message)};
  }
  Say("read " + Printable(FormatSecretPaths(load.snapshot->Paths()), SIZE_MAX));
  return Ok();
}

}  // namespace env_vault
