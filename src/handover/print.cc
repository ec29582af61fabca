#include "handover/print.h"

#include "base/printable.h"
#include "base/text.h"
#include "host/conf_files.h"

namespace env_vault {
namespace {

// Older Slurm reads a TaskProlog's output in pieces of 4 KiB, and takes each for a line.
constexpr size_t kMaxDirectiveBytes = 4090;

// Neither format has any quoting.
Status CheckFits(const VariableChange& change, std::string_view format, size_t max_bytes) {
  const std::string_view value = change.value ? *change.value : std::string_view();
  const bool breaks = value.find_first_of("\r\n") != std::string_view::npos;
  if (!breaks && value.size() <= max_bytes) return Ok();
  return Error{ErrorKind::kPayload,
               Concat(format, " cannot carry the value of ", Quoted(change.name), ", which ",
                      breaks ? "holds a line break" : Concat("is over ", max_bytes, " bytes"),
                      "; use --format sh, or `nccl-vault exec`")};
}

template <typename Words>
void AppendArray(std::string_view name, const Words& words, WipedText& out) {
  out.Append(name).Append("=(");
  for (const std::string& word : words) out.Append(' ').Append(QuotedForShell(word).view());
  out.Append(" )\n");
}

}  // namespace

WipedText ForShell(const std::vector<VariableChange>& changes) {
  WipedText out;
  for (const auto& [name, value] : changes) {
    out.Append(value ? "export " : "unset ").Append(name);
    if (value) out.Append('=').Append(QuotedForShell(*value).view());
    out.Append('\n');
  }
  return out;
}

Result<WipedText> ForConfFile(const std::vector<VariableChange>& changes) {
  WipedText out;
  for (const VariableChange& change : changes) {
    if (Status fits = CheckFits(change, "nccl.conf", kMaxConfBytes); !fits.ok())
      return fits.error();
    if (change.value) out.Append(change.name).Append('=').Append(*change.value).Append('\n');
  }
  return out;
}

Result<WipedText> ForTaskProlog(const std::vector<VariableChange>& changes) {
  WipedText out;
  for (const VariableChange& change : changes) {
    const std::string start = change.value ? "export " + change.name + "=" : "unset " + change.name;
    const Status fits = CheckFits(change, "a TaskProlog", kMaxDirectiveBytes - start.size());
    if (!fits.ok()) return fits.error();
    out.Append(start).Append(change.value.value_or("")).Append('\n');
  }
  return out;
}

WipedText ContainerArrays(const LaunchPlan& plan) {
  std::vector<std::string> mounts;
  for (const auto& [source, target, is_writable] : plan.mounts)
    mounts.insert(mounts.end(), {source, target, is_writable ? "rw" : "ro"});
  WipedText out;
  AppendArray("nccl_vault_mounts", mounts, out);
  AppendArray("nccl_vault_names", plan.forwarded, out);
  AppendArray("nccl_vault_launcher", plan.launcher, out);
  return out;
}

}  // namespace env_vault
