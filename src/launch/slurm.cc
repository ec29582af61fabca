// The launchers of the prologue and of the TaskProlog.

#include <unistd.h>

#include <memory>

#include "base/console.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "job/conf_files.h"
#include "job/job_folder.h"
#include "job/record/destination.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/print.h"
#include "settings/parsers.h"
#include "vault/cache/cache_folder.h"

namespace env_vault {
namespace {

// The load has its own deadline, and a better message, so it gets the time to give that.
constexpr Duration kBeyondLoad = std::chrono::seconds(1);

// What Slurm has stored may be of any age, and a secret there has leaked.
void DropSubmitted(const Environment& submitted, Job& job) {
  const Environment harmless = ForAnotherJob(submitted);
  for (const auto& [name, value] : Withdrawn(submitted)) {
    if (harmless.contains(name) || value.empty() || FindVariable(job.process, name) != value)
      continue;
    job.process.erase(name);
    Say(Concat("ignores the ", name, " that was submitted with the job; ",
               FindSetting(name)->kind == Setting::kSecret
                   ? "Slurm has stored it, so revoke it, and unset it before sbatch"
                   : "to use one, unset it before sbatch, and set it in the job's script"));
  }
  job.environment = WithConfFiles(job.process, job.conf_files);
}

// Turns the prologue's own names for a credential into the plugin's. With none, those apply.
Result<Environment> LoginOfPrologue(const Environment& environment) {
  const std::string token(TextOf(environment, "NCCL_VAULT_TOKEN_FILE"));
  const std::string secret_id(TextOf(environment, "NCCL_VAULT_SECRET_ID_FILE"));
  const std::string role(TextOf(environment, "NCCL_VAULT_ROLE_ID"));
  if (!token.empty() && !secret_id.empty())
    return BadSetting("set only one of NCCL_VAULT_TOKEN_FILE and NCCL_VAULT_SECRET_ID_FILE");
  if (!secret_id.empty() && role.empty())
    return BadSetting("NCCL_VAULT_SECRET_ID_FILE needs NCCL_VAULT_ROLE_ID");
  // The load would wait for a missing file, as for one that an Agent has yet to write.
  if (const std::string file = token + secret_id;
      !file.empty() && access(file.c_str(), R_OK) != 0) {
    return BadSetting(Concat("cannot read the file named in NCCL_VAULT_",
                             token.empty() ? "SECRET_ID" : "TOKEN", "_FILE (", ErrnoText(errno),
                             ")"));
  }
  if (!token.empty())
    return Environment{{"NCCL_ENV_VAULT_AUTH", "token"}, {"NCCL_ENV_VAULT_TOKEN_FILE", token}};
  if (role.empty()) return Environment();
  return Environment{{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", role},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", secret_id}};
}

// Gives the variables with those of the conf files. The user's own file gets less than a second,
// since most tasks have not asked for anything.
Environment QuickEnvironment(const Environment& process) {
  const auto files = std::make_shared<ConfFiles>();
  if (RunOnWorker([=] { *files = ReadConfFiles(process, {}); }, Duration::zero()).ok())
    return WithConfFiles(process, files->contents);
  return WithConfFiles(process, ReadConfFiles({}, {}, {[] { return ""; }}).contents);
}

// Slurm holds a task until its TaskProlog ends. So whatever may wait for a file system runs on a
// thread that can be left behind.
Result<WipedText> HandOverInTime(const std::string& library_name, Duration limit) {
  const auto text = std::make_shared<Result<WipedText>>(WipedText());
  const auto hand_over = [=]() -> Result<WipedText> {
    const Result<Job> job = DescribeJob(library_name);
    RETURN_IF_ERROR(job);
    const Result<Launched> made =
        Launch(Inherit(*job), Scheduling::From(job->process).step ? kStepProlog : kBatchProlog);
    RETURN_IF_ERROR(made);
    return ForTaskProlog(made->plan.ChangesFrom(job->process));
  };
  const Result<Duration> ran = RunOnWorker([=] { *text = hand_over(); }, limit + kBeyondLoad);
  return ran.ok() ? std::move(*text) : ran.error();
}

Result<WipedText> DirectivesFor(const Environment& process, const std::string& library_name,
                                bool if_wanted) {
  const Environment environment = QuickEnvironment(process);
  const std::string_view asked = TextOf(environment, kEnableName);
  const Result<bool> is_enabled = asked.empty() ? !if_wanted : ParseBoolean(asked);
  if (!is_enabled.ok()) return BadSetting(Concat(kEnableName, " ", is_enabled.error().message));
  if (!*is_enabled) return WipedText();
  Tracker unheard;
  const Settings settings = ParseSettings(environment, unheard, Purpose::kLauncher).settings;
  return HandOverInTime(library_name, DeadlineOfLoad(settings));
}

}  // namespace

Status RunEnvForJobScript(const Job& job, int64_t script) {
  const Result<Environment> submitted = EnvironmentAtStart(script);
  RETURN_IF_ERROR(submitted);
  Job heir = Inherit(job, true);
  DropSubmitted(*submitted, heir);
  const bool is_off = IsNone(TextOf(heir.environment, kPluginName));
  const Result<Environment> login = is_off ? Environment() : LoginOfPrologue(heir.environment);
  const Result<Launched> launched = login.ok() ? Launch(heir, kJobScript, *login) : login.error();
  RETURN_IF_ERROR(launched);
  const auto& [plan, settings] = *launched;
  const auto folder = JobFolder::Inherited(plan.environment, Purpose::kLauncher);
  WipedText text = ForShell(plan.ChangesFrom(job.process));
  text.Append("nccl_vault_read=")
      .Append(QuotedForShell(folder ? folder->ReadFileName() : "").view());
  return Print(
      text.Append(settings.is_strict ? " nccl_vault_strict=1\n" : " nccl_vault_strict=\n").view());
}

Status RunReceive(const Job& job) {
  const std::optional<JobFolder> folder = JobFolder::Inherited(job.environment, Purpose::kLauncher);
  if (!folder) return BadSetting("there is no hand-over to receive the read of");
  const Result<WipedText> sealed = ReadToEnd(STDIN_FILENO, kMaxCacheFileBytes);
  const Result<Snapshot> read =
      sealed.ok() ? folder->Open(sealed->view(), system_clock) : sealed.error();
  if (!read.ok()) return BadSetting("cannot use the read on stdin: " + read.error().message);
  const Result<CacheFolder> made = CacheFolder::Open(folder->path());
  const Status kept = made.ok() ? folder->Write(*read, SettingsOfNode(job)) : made.error();
  if (!kept.ok()) return CannotKeep(kept.error());
  TrimJobFolders(folder->path());
  // A container can mount it only on the nodes that have it.
  Tracker unheard;
  const auto records =
      RecordDestination::Of(ParseSettings(job.environment, unheard).settings, true);
  records.MakeFolderInTime();
  return Ok();
}

// Slurm shows no one what a TaskProlog says. So after a failure the task starts, and NCCL says it.
Status RunTaskProlog(const std::string& library_name, bool if_wanted) {
  const Environment process = CopyProcessEnvironment();
  const Result<WipedText> text = DirectivesFor(process, library_name, if_wanted);
  if (text.ok()) return Print(text->view());
  const Result<WipedText> failure =
      ForTaskProlog(PlanFailure(process, OwnCommand(), text.error().message).ChangesFrom(process));
  const Status printed = failure.ok() ? Print(failure->view()) : failure.error();
  return printed.ok() ? text.error() : printed;
}

}  // namespace env_vault
