#include "launch/launcher.h"

#include <unistd.h>

#include <filesystem>

#include "base/file.h"
#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "compare/ten_minute_rule.h"
#include "job/conf_files.h"
#include "job/job_folder.h"
#include "job/node_facts.h"
#include "job/record/destination.h"
#include "launch/mpi.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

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

// Says whether variables of an image or a login may have joined the hand-over. Open MPI starts only
// some ranks through a login, so all are treated alike.
bool HasMetProfile(const Environment& process, const NodeNote& above) {
  return above.enters_container || (IsOpenMpiRank(process) && !above.is_for_mpi_rank);
}

// NCCL would not say why it does not load.
Status TryPlugin(const std::string& plugin, Library library) {
  if (access(plugin.c_str(), R_OK) != 0) {
    const std::string cause = ErrnoText(errno);
    return BadSetting(Concat("cannot use the plugin ", Quoted(plugin), ": ", cause,
                             "; install it under the same prefix as this command"));
  }
  const Result<std::string> probed = ProbePlugin(plugin, library);
  return probed.ok() ? Ok() : probed.error();
}

// Gives `node` the folder and the key under which the job's processes find the read.
Status Keep(const Job& job, const LoadResult& load, NodeNote& node) {
  const NodeNote& above = load.settings.hand_over.node;
  node.folder = above.folder;
  node.key = above.key;
  if (load.was_kept) return Ok();
  const Result<std::string> folder = MakeJobFolder(job.environment, above.folder);
  RETURN_IF_ERROR(folder);
  const Environment settings = SettingsOfNode(job);
  node.folder = *folder;
  // With the key of the launcher above, the job's later steps on this node find the read too.
  if (!load.missed_kept) node.key = KeyForRead(node.folder, *load.snapshot, settings);
  RETURN_IF_ERROR(JobFolder(node.folder, node.key).Write(*load.snapshot, settings));
  TrimJobFolders(node.folder);
  return Ok();
}

// A person may have forgotten a pin, or may not know of the launcher above.
void SayWhyThisVersion(const Job& job, const LoadResult& load) {
  const KvSettings& kv = load.settings.kv;
  const bool has_pin = !TextOf(job.environment, kPinnedName).empty() && !kv.pins_are_unused;
  std::string why;
  if (std::ranges::any_of(kv.paths, &SecretPath::version)) why = Concat(kPathName, " says so");
  if (kv.as_of) why = Concat(kAsOfName, " says so");
  if (has_pin) why = Concat(kPinnedName, " says so");
  if (load.settings.hand_over.note) why = "an earlier launcher has read it";
  if (kv.paths.empty() && !load.was_kept) return;
  if (why.empty() || isatty(STDERR_FILENO) == 0) return;
  Say(Concat("uses ", Printable(FormatSecretPaths(load.snapshot->Paths()), SIZE_MAX), ", because ",
             why, has_pin ? Concat("; for the newest version, unset ", kPinnedName) : ""));
}

// The launchers before the ranks of one run should count as one.
std::string IdOfLauncher(const Launcher& launcher, const Settings& settings) {
  const std::string& siblings = settings.scheduling.siblings;
  if (launcher.is_shell || siblings.empty()) return Hex(RandomBytes(8));
  const std::string& above = settings.hand_over.node.id;
  return above.empty() ? Fingerprint(HostName() + siblings) : above;
}

HandOver DescribeLaunch(const Job& job, const Launcher& launcher, const Outlook& outlook) {
  const Settings& settings = outlook.load.settings;
  const auto& [note_above, above] = settings.hand_over;
  const Scheduling& scheduling = settings.scheduling;
  return {Note{.allocation = scheduling.allocation.empty() && note_above ? note_above->allocation
                                                                         : scheduling.allocation,
               .library_version = job.library.version,
               .is_rccl = job.library.kind == Library::kRccl},
          {.id = IdOfLauncher(launcher, settings),
           .is_shell = launcher.is_shell,
           .is_unheard = launcher.is_task_prolog && (!note_above || above.is_unheard),
           .is_for_mpi_rank = IsOpenMpiRank(job.process),
           .enters_container = launcher.enters_container,
           .is_unsettled = !launcher.is_for_whole_job &&
                           IsUnsettled(outlook.load, outlook.variables, system_clock.Now()),
           .is_below_starter = scheduling.starter_spans_nodes}};
}

}  // namespace

std::string OwnCommand() { return std::filesystem::canonical("/proc/self/exe"); }

Error CannotKeep(const Error& cause) {
  return {cause.kind, Concat("cannot keep the read for the job (", cause.message,
                             "); name a local folder in ", kRootName)};
}

Job Inherit(Job job, bool starts_anew) {
  UnpackCarrier(job.process);
  job.environment = WithConfFiles(job.process, job.conf_files);
  const auto [note, node] = FindHandOver(job.process);
  if (!note) return job;
  const std::string allocation = Scheduling::From(job.process).allocation;
  if (!note->allocation.empty() && !allocation.empty() && note->allocation != allocation) {
    Say("ignores the pin of job " + Printable(note->allocation));
    starts_anew = true;
  }
  if (starts_anew || !note->failure.empty() ||
      (!HasMetProfile(job.process, node) && AsksForOtherData(job, node))) {
    job.process = Withdrawn(job.process);
    job.environment = WithConfFiles(job.process, job.conf_files);
  } else if (job.library.kind == Library::kUnknown && note->library_version != 0) {
    job.library = {note->is_rccl ? Library::kRccl : Library::kNccl, note->library_version};
  }
  return job;
}

Environment SettingsOfNode(const Job& job) {
  const std::string facts = FactsOfConfFiles(job.conf_files);
  return facts.empty() ? Environment() : Environment{{kFactsName, facts}};
}

Result<Launched> Launch(Job job, const Launcher& launcher, const Environment& reading,
                        const std::optional<Payload>& file) {
  if (IsNone(TextOf(job.environment, kPluginName))) return Launched{{Withdrawn(job.process)}};
  Groundwork groundwork{OwnCommand()};
  RETURN_IF_ERROR(TryPlugin(PluginBeside(groundwork.command), job.library.kind));
  // This comes before the read, which may spend a credential. That reports any bad setting.
  if (Tracker unheard; !JobFolder::Inherited(job.environment, Purpose::kLauncher) &&
                       ParseSettings(job.environment, unheard).status.ok()) {
    if (const auto folder = MakeJobFolder(job.environment, ""); !folder.ok())
      return CannotKeep(folder.error());
  }

  Job reader = job;
  for (const auto& [name, value] : reading) reader.environment[name] = value;
  const Outlook outlook =
      Foresee(job, Deliverer::kLauncher,
              Load(reader, {.purpose = Purpose::kLauncher, .listener = SayProgress, .file = file}),
              HasMetProfile(job.process, FindHandOver(job.process).node));
  const auto& [load, variables, decision] = outlook;
  if (!decision.ok()) return load.Failure(decision.error());
  const Settings& settings = load.settings;
  if (!settings.hand_over.note) SayWhatStaysOut(*decision, Deliverer::kLauncher);
  SayWhyThisVersion(job, load);

  groundwork.hand_over = DescribeLaunch(job, launcher, outlook);
  NodeNote& node = groundwork.hand_over.node;
  if (const Status kept = Keep(job, load, node); !kept.ok()) return CannotKeep(kept.error());
  const RecordDestination records = RecordDestination::Of(settings, true);
  if (TextOf(variables.own, kNextName).empty()) {
    groundwork.displaced_plugin =
        FindDisplacedPlugin(Withdrawn(job.process), job.conf_files, job.library.kind);
  }

  MakeFilesAbsolute(load.UsesVault(), job.process);
  if (records.kind == RecordDestination::kNamedFolder) job.process[kReportName] = records.folder;
  LaunchPlan plan = PlanHandOver(job, load, variables, *decision, std::move(groundwork));
  if (!launcher.is_task_prolog && !IsOpenMpiRank(job.process)) AddCarrier(plan);
  return Launched{std::move(plan), settings};
}

}  // namespace env_vault
