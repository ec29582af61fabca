#include "base/console.h"
#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "launch/commands.h"
#include "launch/launcher.h"
#include "launch/print.h"
#include "vault/cache/cache_folder.h"

namespace env_vault {
namespace {

Status PrintText(const Result<WipedText>& text) {
  return text.ok() ? Print(text->view()) : text.error();
}

Result<LaunchOptions> ReadLaunchOptions(const EnvOptions& options) {
  LaunchOptions launch{options.format == "container" ? LaunchOptions::kContainer
                                                     : LaunchOptions::kShell};
  launch.left_out.insert(options.left_out.begin(), options.left_out.end());
  if (options.job_script) {
    Result<Environment> submitted = EnvironmentAtStart(*options.job_script);
    if (!submitted.ok()) return submitted.error();
    launch.submitted = std::move(*submitted);
  }
  if (options.receive) {
    Result<WipedText> sealed = ReadToEnd(STDIN_FILENO, kMaxCacheFileBytes);
    if (!sealed.ok()) return BadSetting("cannot read stdin: " + sealed.error().message);
    launch.received = std::move(*sealed);
  }
  return launch;
}

}  // namespace

Status RunEnv(Job job, const EnvOptions& options) {
  const bool is_conf = options.format == "conf";
  const LoadResult load = Load(job, {.listener = SayProgress});
  // A conf file may be our own output of last time, so it must not win over the secret.
  if (is_conf) job = {job.process, job.library, job.process};
  const Variables variables = VariablesOf(job, load.settings.hand_over);
  const Result<Decision> decision = DecideAloud(job, load, variables, Deliverer::kCommand);
  if (!decision.ok()) return load.Failure(decision.error());
  SayWhatStaysOut(*decision, Deliverer::kCommand);
  const std::vector<VariableChange> changes = ChangesWithoutPlugin(job.process, *decision);
  return PrintText(is_conf ? ForConfFile(changes) : ForShell(changes));
}

Status RunEnvWithPlugin(const Job& job, const EnvOptions& options) {
  const Result<LaunchOptions> launch = ReadLaunchOptions(options);
  if (!launch.ok()) return launch.error();
  const Result<HandOver> hand_over = MakeHandOver(job, *launch);
  if (!hand_over.ok()) return hand_over.error();
  if (options.receive) return Print(Join(hand_over->foreign, "\n") + "\n");

  WipedText text = ForShell(hand_over->plan.ChangesFrom(job.process));
  if (launch->taker == LaunchOptions::kContainer)
    text.Append(ContainerArrays(hand_over->plan).view());
  if (options.job_script) {
    text.Append("nccl_vault_read=").Append(QuotedForShell(hand_over->kept_file).view());
    text.Append(hand_over->is_strict ? " nccl_vault_strict=1\n" : " nccl_vault_strict=\n");
  }
  return Print(text.view());
}

}  // namespace env_vault
