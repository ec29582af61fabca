// A log with records in it, and all that `explain` makes of them.

#include "fuzz/fuzz.h"
#include "tools/explain/account.h"
#include "tools/explain/contrast.h"
#include "tools/explain/record_reader.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  Archive archive;
  RecordReader reader(archive, {});
  for (const std::string_view line : Split(input, '\n')) reader.ReadLine(line);
  std::vector<JudgedJob> jobs;
  for (auto& [name, records] : archive.jobs()) {
    if (!records.processes.empty())
      jobs.push_back(JudgedJob::Of(name, std::move(records), reader.LostOf(name)));
  }
  if (jobs.empty()) return;
  const Contrast contrast = Contrast::Between(jobs.front(), jobs.back());
  std::string text = contrast.AsText() + ListJobs(jobs);
  for (const JudgedJob& job : jobs) {
    for (const Verdict& run : job.runs) RequireOneLine(Summarize(run));
    text += DescribeOneJob(job);
  }
  text = Join(Split(text, '\n'), " ");
  Require(IsValidUtf8(text) && !HasControlCharacter(text), "the account is printable");
  for (const Json& json : {JobsAsJson(jobs), contrast.AsJson()})
    Require(IsValidUtf8(CompactJson(json).view()), "the JSON is UTF-8");
}

}  // namespace env_vault
