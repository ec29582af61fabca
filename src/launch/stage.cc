#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/job_folder.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/pod.h"
#include "settings/parsers.h"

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
  const auto try_beside = [](const std::string& command) -> std::string {
    return fs::path(PluginBeside(command)).replace_filename("nccl-vault-try");
  };
  for (const auto& [from, to] : {std::pair(own, copy),
                                 {PluginBeside(own), PluginBeside(copy)},
                                 {try_beside(own), try_beside(copy)}}) {
    std::error_code error;
    fs::create_directories(fs::path(to).parent_path(), error);
    if (!error) fs::copy_file(from, to, fs::copy_options::overwrite_existing, error);
    if (!error) fs::permissions(to, static_cast<fs::perms>(0755), error);
    if (error) return Error{ErrorKind::kSystem, Concat(Quoted(from), ": ", error.message())};
  }
  return Ok();
}

// A pod with no path of its own has its namespace's. A path with no version takes the namespace's.
Status TakeNamespacePath(std::string_view text, Environment& environment) {
  if (!text.empty() && !IsNone(text) && TextOf(environment, kPathName).empty()) {
    environment[kPathName] = text;
  } else if (!text.empty()) {
    Result<std::vector<SecretPath>> pins = ParseSecretPaths(text);
    if (!pins.ok())
      return BadSetting(Concat("the namespace's ", kPathAnnotation, " ", pins.error().message));
    std::erase_if(*pins, [](const SecretPath& path) { return path.version == 0; });
    environment[kPinnedName] = FormatSecretPaths(*pins);
  }
  if (!TextOf(environment, kPathName).empty()) return Ok();
  return BadSetting(Concat("the annotation ", kPathAnnotation,
                           " is empty or missing; give it a path such as secret/nccl@7"));
}

Result<Snapshot> Stage(Job job, const StageOptions& options) {
  RETURN_IF_ERROR(TakeNamespacePath(Trim(options.namespace_path), job.environment));
  const Result<Pod> pod = ReadPod(options.pod);
  RETURN_IF_ERROR(pod);
  if (!pod->job.empty()) job.environment[kJobName] = pod->job;
  job.environment[kFactsName] += ",host:" + options.node;
  LoadResult load = Load(job, {Purpose::kLauncher, SayProgress});
  if (!load.snapshot.ok()) {
    Error error = load.Failure();
    if (load.progress.phase == Phase::kConnection || IsOutage(error.kind))
      error.message +=
          "; under a service mesh, an init container has no network until the proxy runs";
    return error;
  }

  Environment settings = PlainSettings(job.environment);
  if (pod->is_one_of_several) settings[kSeveralPodsName] = "1";
  umask(022);
  Status left = CopyPrograms(options.folder);
  // The pod's containers may each run as another user.
  if (left.ok()) left = JobFolder::OfPod(options.folder).Write(*load.snapshot, settings, 0644);
  if (left.ok()) return std::move(load.snapshot);
  return Error{left.error().kind,
               Concat("cannot fill ", Quoted(options.folder), ": ", left.error().message)};
}

}  // namespace

Status RunStage(const Job& job, const StageOptions& options) {
  // Kubernetes may run an init container again, and the others must keep what they had.
  const JobFolder folder = JobFolder::OfPod(options.folder);
  const Result<Snapshot> read =
      folder.ReadSettings().ok() ? folder.Read(system_clock) : Stage(job, options);
  RETURN_IF_ERROR(read);
  const std::string versions = Printable(FormatSecretPaths(read->Paths()), SIZE_MAX);
  Say("read " + versions);
  // Kubernetes mounts this file, and shows its text in the pod's status.
  const FileDescriptor message(open("/dev/termination-log", O_WRONLY | O_TRUNC | O_CLOEXEC));
  static_cast<void>(WriteAll(message.get(), versions));
  return Ok();
}

}  // namespace env_vault
