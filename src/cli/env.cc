#include <map>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/conf_files.h"
#include "cli/console.h"
#include "host/guard.h"
#include "load/load.h"

namespace env_vault {
namespace {

// Within single quotes every byte but the quote itself is plain text to a shell.
Status AppendShellLine(const Answer& answer, WipedText& out) {
  if (!answer.served) {
    out.Append("unset ").Append(answer.name).Append('\n');
    return Ok();
  }
  out.Append("export ").Append(answer.name).Append("='");
  for (const char byte : *answer.served) {
    byte == '\'' ? out.Append("'\\''") : out.Append(byte);
  }
  out.Append("'\n");
  return Ok();
}

// nccl.conf has no quoting at all.
Status AppendConfLine(const Answer& answer, WipedText& out) {
  if (!answer.served) return Ok();
  const bool breaks = answer.served->find_first_of("\r\n") != std::string_view::npos;
  if (breaks || answer.served->size() > kMaxConfBytes) {
    return Error{ErrorKind::kPayload,
                 Concat("nccl.conf cannot carry the value of ", Quoted(answer.name), ", which ",
                        breaks ? "holds a line break" : Concat("is over ", kMaxConfBytes, " bytes"),
                        "; use --format sh, or `nccl-vault exec`")};
  }
  out.Append(answer.name).Append('=').Append(*answer.served).Append('\n');
  return Ok();
}

}  // namespace

Result<std::vector<const Answer*>> AnswersToPass(const Resolution& resolution) {
  std::vector<Answer> undecided = resolution.by_version;
  std::erase_if(undecided, [](const Answer& answer) { return answer.by_command != Export::kYes; });
  if (!undecided.empty()) return BadSetting(NeedsLibrary(undecided));

  std::vector<const Answer*> passed;
  std::map<Export, std::vector<std::string_view>> names;
  for (const Answer& answer : resolution.answers) {
    if (answer.by_command == Export::kBadName) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(answer.name), " is no valid variable name; rename it")};
    }
    if (answer.by_command == Export::kYes) passed.push_back(&answer);
    if (answer.served || answer.lock_overrules) names[answer.by_command].push_back(answer.name);
  }
  const std::string overruled =
      WarnOfLocks(resolution.answers, [](auto& one) { return one.by_command == Export::kYes; });
  if (!overruled.empty()) SayProgress(overruled, true);
  SayLeftOut(names[Export::kSetting], kSettingsStayOut);
  SayLeftOut(names[Export::kNotListed],
             "to pass them on, list them after `auto` in NCCL_ENV_VAULT_EXPORT");
  return passed;
}

Status RunEnv(Job job, EnvFormat format) {
  const LoadResult load = Load(job.environment, SayProgress);
  // A conf file may be our own output of last time, so it must not win over the secret.
  const Environment own = CopyProcessEnvironment();
  if (format == EnvFormat::kConf) job.environment = own;
  const Result<Resolution> resolution = ResolveJob(job, load);
  if (!resolution.ok()) return load.Failure(resolution.error());
  const auto answers = AnswersToPass(*resolution);
  if (!answers.ok()) return answers.error();

  const auto append = format == EnvFormat::kShell ? AppendShellLine : AppendConfLine;
  WipedText out;
  if (format == EnvFormat::kShell &&
      IsGuard(kGuardName, FindVariable(own, kGuardName).value_or(""))) {
    out.Append("unset ").Append(kGuardName).Append('\n');
  }
  for (const Answer* answer : *answers) {
    if (Status appended = append(*answer, out); !appended.ok()) return appended;
  }
  return Print(out.view());
}

}  // namespace env_vault
