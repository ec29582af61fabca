// `env --plugin --format slurm`. Slurm holds a task until its TaskProlog ends, and kills the task
// if that fails. So whatever may wait for a file system runs on a thread that can be left behind.

#include <memory>

#include "base/console.h"
#include "base/text.h"
#include "base/worker.h"
#include "job/conf_files.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/print.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

// The load has its own deadline, and a better message, so it gets the time to give that.
constexpr Duration kBeyondLoad = std::chrono::seconds(1);

// Gives the variables with those of the conf files. The user's own file gets less than a second,
// since most tasks have not asked for anything.
Environment QuickEnvironment(const Environment& process) {
  const auto files = std::make_shared<ConfFiles>();
  if (RunOnWorker([=] { *files = ReadConfFiles(process, {}); }, Duration::zero()).ok())
    return WithConfFiles(process, files->contents);
  return WithConfFiles(process, ReadConfFiles({}, {}, {[] { return ""; }}).contents);
}

Result<WipedText> HandOverInTime(const std::string& library_name, Duration limit) {
  const auto text = std::make_shared<Result<WipedText>>(WipedText());
  const auto hand_over = [=]() -> Result<WipedText> {
    const Result<Job> job = DescribeJob(library_name);
    if (!job.ok()) return job.error();
    const Result<HandOver> made = MakeHandOver(*job, {.taker = LaunchOptions::kTaskProlog});
    if (!made.ok()) return made.error();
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
