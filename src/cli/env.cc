#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job.h"
#include "cli/job_environment.h"

namespace env_vault {
namespace {

// Within single quotes every byte but the quote itself is plain text to a shell.
Status AppendShellLine(const Entry& entry, Secret& out) {
  out.Append("export ").Append(entry.name).Append("='");
  for (const char byte : entry.value.view()) {
    byte == '\'' ? out.Append("'\\''") : out.Append(byte);
  }
  out.Append("'\n");
  return Ok();
}

// nccl.conf has no quoting at all.
Status AppendConfLine(const Entry& entry, Secret& out) {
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

Status RunEnv(EnvFormat format) {
  const JobEnvironment environment;
  const Result<Job> job = LoadJob(environment.view());
  if (!job.ok()) return job.error();
  const Result<std::vector<const Entry*>> entries = EntriesToPass(*job, environment.view());
  if (!entries.ok()) return entries.error();

  const auto append = format == EnvFormat::kShell ? AppendShellLine : AppendConfLine;
  Secret out;
  for (const Entry* entry : *entries) {
    if (Status appended = append(*entry, out); !appended.ok()) return appended;
  }
  return Print(out.view());
}

}  // namespace env_vault
