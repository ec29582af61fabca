#include "launch/print.h"

#include "base/printable.h"
#include "base/text.h"
#include "job/conf_files.h"

namespace env_vault {
namespace {

// Older Slurm reads a TaskProlog's output in pieces of 4 KiB, and takes each for a line.
constexpr size_t kMaxDirectiveBytes = 4090;

// `why` continues a sentence about the value.
Error CannotPrint(const VariableChange& change, std::string_view why) {
  return {ErrorKind::kPayload, Concat("the value of ", Quoted(change.name), " ", why,
                                      "; use --format sh, or `nccl-vault exec`")};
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
    if (const std::string why = WhyNotInConfFile(change.value.value_or("")); !why.empty())
      return CannotPrint(change, why);
    if (change.value) out.Append(change.name).Append('=').Append(*change.value).Append('\n');
  }
  return out;
}

Result<WipedText> ForTaskProlog(const std::vector<VariableChange>& changes) {
  WipedText out;
  for (const VariableChange& change : changes) {
    const std::string start = change.value ? "export " + change.name + "=" : "unset " + change.name;
    const std::string value = change.value.value_or("");
    const std::string why =
        WhyNotOnOneLine(value, kMaxDirectiveBytes - start.size(), "a TaskProlog");
    if (!why.empty()) return CannotPrint(change, why);
    out.Append(start).Append(value).Append('\n');
  }
  return out;
}

}  // namespace env_vault
