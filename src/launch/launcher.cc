#include "launch/launcher.h"

#include <sys/random.h>
#include <unistd.h>

#include <filesystem>

#include "base/console.h"
#include "base/exit_hold.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "compare/ten_minute_rule.h"
#include "job/conf_files.h"
#include "job/kept_read.h"
#include "job/record/destination.h"
#include "launch/folder.h"
#include "launch/inheritance.h"
#include "launch/probe.h"
#include "settings/guard.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  if (getentropy(random.data(), bytes) != 0)
    throw std::system_error(errno, std::generic_category());
  return Hex(random);
}

// The job may change its working folder. Text that names no file stays, since it may be a secret.
// So do Vault's variables if the job has no use for them.
void MakeFilesAbsolute(bool uses_vault, Environment& process) {
  for (auto& [name, value] : process) {
    const Setting* setting = FindSetting(name);
    const std::string path(Trim(value));
    const bool is_file = setting == nullptr ? name == "NCCL_CONF_FILE"
                                            : setting->kind == Setting::kFile &&
                                                  (uses_vault || !setting->IsBorrowed());
    if (is_file && !path.starts_with('/') && access(path.c_str(), F_OK) == 0)
      value = AbsolutePath(path);
  }
}

// Gives the session of the calling shell, unless that was started below a hand-over.
std::optional<int64_t> SessionOfAskingShell() {
  const Result<Environment> at_start = EnvironmentAtStart(getppid());
  if (at_start.ok() && at_start->contains(kNoteName)) return std::nullopt;
  return getsid(0);
}

// One launch. Its steps are in the order in which Run takes them.
class Launching {
 public:
  Launching(Job job, const LaunchOptions& options) : job_(std::move(job)), options_(options) {}

  Result<HandOver> Run() {
    if (const Status loads = TryPlugin(); !loads.ok()) return loads.error();
    const auto prepare = [this](Settings& settings) {
      Continue(settings);
      return PrepareFolder(settings);
    };
    const Purpose purpose = options_.submitted ? Purpose::kJobScript : Purpose::kLauncher;
    const Outlook outlook = Foresee(job_, Deliverer::kLauncher, {purpose, SayProgress, prepare});
    const auto& [load, variables, decision] = outlook;
    if (!decision.ok()) {
      std::error_code left_for_a_later_launcher;
      if (is_folder_own_) std::filesystem::remove_all(Folder(), left_for_a_later_launcher);
      return load.Failure(decision.error());
    }
    const Settings& settings = load.settings;
    if (!settings.hand_over.note) SayWhatStaysOut(*decision, Deliverer::kLauncher);

    MakeFilesAbsolute(!load.snapshot->IsMirrored(), job_.process);
    const Result<std::string> kept_file = Keep(load);
    if (!kept_file.ok()) return CannotKeep(kept_file.error());
    const RecordDestination records = RecordDestination::Of(settings, true);
    if (!load.was_kept) Tidy(records);

    Describe(load, variables);
    if (records.kind == RecordDestination::kNamedFolder) job_.process[kReportName] = records.folder;
    if (root_ != HandOverSettings().root) job_.process[kRootName] = root_;
    HandOver result{PlanHandOver(job_, load, variables, *decision, launcher_), *kept_file,
                    settings.hand_over.is_strict};
    // A folder can be mounted only on the nodes that have it.
    const bool is_container = options_.taker == LaunchOptions::kContainer;
    const bool has_folder =
        (is_container || options_.received) && !records.folder.empty() && records.MakeFolder().ok();
    if (is_container) {
      result.plan = PlanContainer(std::move(result.plan), job_, launcher_, root_,
                                  has_folder ? records.folder : "");
    }
    for (const Answer& answer : decision->answers) {
      if (variables.handed.contains(answer.name) && answer.name != kGuardName &&
          answer.present != answer.value && answer.present)
        result.foreign.push_back(answer.name);
    }
    return result;
  }

 private:
  // NCCL would not say why it does not load.
  Status TryPlugin() const {
    const std::string plugin = PluginBeside(launcher_.command);
    if (access(plugin.c_str(), R_OK) != 0) {
      const std::string cause = ErrnoText(errno);
      return BadSetting(Concat("cannot use the plugin ", Quoted(plugin), ": ", cause,
                               "; install it under the same prefix as this command"));
    }
    const Result<std::string> probed = ProbePlugin(plugin, job_.library.kind);
    return probed.ok() ? Ok() : probed.error();
  }

  // Takes up what the launcher above knew, so that this one decides alike.
  void Continue(Settings& settings) {
    const std::optional<Note>& note = settings.hand_over.note;
    settings.hand_over.has_met_profile = note && HasMetProfile(job_.process, *note);
    if (job_.library.kind != Library::kUnknown) {
      launcher_.note.library = DescribeFacts(job_.library.AsFacts());
    } else if (const Result<Facts> known = ParseFacts(note ? note->library : ""); known.ok()) {
      launcher_.note.library = DescribeFacts(*known);
      AddFacts(*known, settings.facts);
    }
  }

  // Runs before the read, which may spend a credential.
  Status PrepareFolder(Settings& settings) {
    HandOverSettings& hand_over = settings.hand_over;
    if (TextOf(job_.environment, kRootName).empty() && access(hand_over.root.c_str(), W_OK) != 0)
      hand_over.root = std::filesystem::temp_directory_path();
    root_ = hand_over.root = AbsolutePath(hand_over.root);
    launcher_.key = hand_over.key.empty() ? WipedText(RandomHex(32)) : hand_over.key;

    const std::optional<Note>& note = hand_over.note;
    const Owner owner =
        options_.taker == LaunchOptions::kProgram ? Owner::kProcess : Owner::kSession;
    std::string& folder = launcher_.note.folder = SharedFolderName(settings);
    // Below a launcher on this node, the folder has its owner. A container could not even name one.
    if (note && note->enters_container) return Ok();
    // In a pod the stage keeps the read, and the folder is only a name.
    if (!settings.stage.empty()) {
      folder = HandOverFolderName(settings.scheduling, "stage");
      return Ok();
    }
    // Another user may have taken a name that can be foreseen.
    if (folder.empty() || !ClaimFolder(Folder(), owner).ok()) {
      folder = HandOverFolderName(settings.scheduling, RandomHex(8));
      if (const Status claimed = ClaimFolder(Folder(), owner); !claimed.ok())
        return CannotKeep(claimed.error());
      is_folder_own_ = true;
    }
    Status joined = JoinOpenSsl();
    if (!joined.ok() || !options_.received) return joined;
    return KeptRead(Folder(), launcher_.key).KeepCopy(settings.kv, options_.received->view());
  }

  Result<std::string> Keep(const LoadResult& load) const {
    if (!load.settings.stage.empty()) return std::string();
    const KeptRead kept(Folder(), launcher_.key);
    const std::optional<Note>& note = load.settings.hand_over.note;
    Status status = Ok();
    if (!(note && note->enters_container)) {
      // On the job's other nodes nothing runs between steps.
      const bool must_outlast_step = note && note->host != NodeName(load.settings) &&
                                     !load.settings.scheduling.allocation.empty();
      if (must_outlast_step) status = ClaimFolder(Folder(), Owner::kJob);
      const std::string facts = FactsOfConfFiles(job_.conf_files);
      if (status.ok() && !facts.empty()) status = kept.KeepFacts(facts);
    }
    if (!status.ok()) return status.error();
    return kept.Keep(*load.snapshot, load.settings.kv.mount);
  }

  // A file system that hangs costs the job less than a second.
  void Tidy(const RecordDestination& records) const {
    // Slurm runs a TaskProlog for every task, which must not all go to a shared home.
    const bool sweeps_records = options_.taker != LaunchOptions::kTaskProlog;
    const auto tidy = [root = root_, records, sweeps_records] {
      RemoveAbandonedFolders(root);
      if (sweeps_records) records.RemoveOld();
    };
    static_cast<void>(RunOnWorker(tidy, Duration::zero()));
  }

  void Describe(const LoadResult& load, const Variables& variables) {
    const Scheduling& scheduling = load.settings.scheduling;
    const std::optional<Note>& inherited = load.settings.hand_over.note;
    // A job's script runs once, and its variables go to every node.
    const bool is_for_whole_job =
        options_.submitted || (options_.taker == LaunchOptions::kTaskProlog && !scheduling.step);
    Note& note = launcher_.note;
    note.allocation =
        scheduling.allocation.empty() && inherited ? inherited->allocation : scheduling.allocation;
    note.host = NodeName(load.settings);
    if (options_.taker == LaunchOptions::kShell && !inherited && !is_for_whole_job)
      note.session = getsid(0);
    MarkSource(job_.environment, note);
    note.Add(Note::kSource, kMirrorName, load.settings.mirror);
    note.is_mirrored = load.snapshot->IsMirrored();
    note.is_unsettled = !is_for_whole_job && IsUnsettled(load, variables, system_clock.Now());
    note.is_below_starter = scheduling.starter_spans_nodes;
    note.is_for_mpi_rank = IsOpenMpiRank(job_.process);
    note.enters_container = options_.taker == LaunchOptions::kContainer;
    launcher_.is_task_prolog = options_.taker == LaunchOptions::kTaskProlog;
    if (TextOf(variables.own, kNextName).empty()) {
      launcher_.displaced_plugin =
          FindDisplacedPlugin(WithoutHandOver(job_.process, load.settings.hand_over),
                              job_.conf_files, job_.library.kind);
    }
  }

  std::string Folder() const { return Concat(root_, "/", launcher_.note.folder); }

  Error CannotKeep(const Error& cause) const {
    return {cause.kind, Concat("cannot keep the read for the job in ", QuotedPath(root_), " (",
                               cause.message, "); name a local folder in ", kRootName)};
  }

  Job job_;
  const LaunchOptions& options_;
  Launcher launcher_{.command = OwnCommand(), .left_out = options_.left_out};
  std::string root_;
  bool is_folder_own_ = false;
};

}  // namespace

std::string OwnCommand() { return std::filesystem::canonical("/proc/self/exe"); }

Result<HandOver> MakeHandOver(Job job, const LaunchOptions& options) {
  Inheritance inheritance = TakeInheritance(
      job.process, options.submitted,
      options.taker == LaunchOptions::kShell ? SessionOfAskingShell() : std::nullopt);
  job.process = std::move(inheritance.process);
  job.environment = WithConfFiles(job.process, job.conf_files);
  if (IsNone(TextOf(job.environment, kPluginName))) return HandOver{PlanWithdrawal(job.process)};
  for (const std::string& line : inheritance.notices) Say(line);
  return Launching(std::move(job), options).Run();
}

}  // namespace env_vault
