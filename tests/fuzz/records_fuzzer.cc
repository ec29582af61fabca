// A log with records in it, and all that `explain` makes of them.

#include "cli/explain/account.h"
#include "cli/explain/record_reader.h"
#include "cli/explain/restarts.h"
#include "fuzz/fuzz.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  Archive archive;
  RecordReader reader(archive, std::nullopt);
  for (const std::string_view line : Split(input, '\n')) reader.ReadLine(line);
  for (auto& [job, runs] : archive.jobs()) {
    for (auto& [key, run] : AlignRestarts(std::move(runs))) {
      if (run.records.empty()) continue;
      const Verdict verdict = Verdict::On(run);
      RequireOneLine(Summarize(verdict));
      const std::string account = Join(Split(GiveAccount(verdict), '\n'), " ");
      Require(IsValidUtf8(account) && !HasControlCharacter(account), "the account is printable");
      Require(IsValidUtf8(CompactJson(VerdictAsJson(verdict)).view()), "the JSON is UTF-8");
    }
  }
}

}  // namespace env_vault
