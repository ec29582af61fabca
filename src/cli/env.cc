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
Status AppendShellLine(const Entry& entry, WipedText& out) {
  out.Append("export ").Append(entry.name).Append("='");
  for (const char byte : entry.value.view()) {
    byte == '\'' ? out.Append("'\\''") : out.Append(byte);
  }
  out.Append("'\n");
  return Ok();
}

// nccl.conf has no quoting at all.
Status AppendConfLine(const Entry& entry, WipedText& out) {
  const bool breaks = entry.value.view().find_first_of("\r\n") != std::string_view::npos;
  if (breaks || entry.value.size() > kMaxConfBytes) {
    return Error{ErrorKind::kPayload,
                 Concat("nccl.conf cannot carry the value of ", Quoted(entry.name), ", which ",
                        breaks ? "holds a line break" : Concat("is over ", kMaxConfBytes, " bytes"),
                        "; use --format sh, or `nccl-vault exec`")};
  }
  out.Append(entry.name).Append('=').Append(entry.value.view()).Append('\n');
  return Ok();
}

}  // namespace

Result<std::vector<const Entry*>> EntriesToPass(const std::vector<Answer>& answers) {
  std::vector<const Entry*> passed;
  std::map<Export, std::vector<std::string_view>> names;
  for (const Answer& answer : answers) {
    if (answer.by_command == Export::kBadName) {
      return Error{ErrorKind::kPayload, Concat("entry ", Quoted(answer.entry->name),
                                               " is no valid variable name; rename it")};
    }
    if (answer.by_command == Export::kYes) passed.push_back(answer.entry);
    names[answer.by_command].push_back(answer.entry->name);
  }
  SayLeftOut(names[Export::kSetting], kSettingsStayOut);
  SayLeftOut(names[Export::kNotListed],
             "to pass them on, list them after `auto` in NCCL_ENV_VAULT_EXPORT");
  return passed;
}

Status RunEnv(const Job& job, EnvFormat format) {
  const LoadResult load = Load(job.environment, SayProgress);
  if (!load.snapshot.ok()) return load.Failure();
  // A conf file may be our own output of last time, so it must not win over the secret.
  const Environment own = CopyProcessEnvironment();
  const auto entries = EntriesToPass(
      Resolve(*load.snapshot, load.settings, format == EnvFormat::kConf ? own : job.environment));
  if (!entries.ok()) return entries.error();

  const auto append = format == EnvFormat::kShell ? AppendShellLine : AppendConfLine;
  WipedText out;
  if (format == EnvFormat::kShell &&
      IsGuard(kGuardName, FindVariable(own, kGuardName).value_or(""))) {
    out.Append("unset ").Append(kGuardName).Append('\n');
  }
  for (const Entry* entry : *entries) {
    if (Status appended = append(*entry, out); !appended.ok()) return appended;
  }
  return Print(out.view());
}

}  // namespace env_vault
