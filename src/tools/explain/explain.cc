#include <algorithm>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "job/record/destination.h"
#include "tools/commands.h"
#include "tools/explain/contrast.h"
#include "tools/explain/record_reader.h"
#include "tools/explain/replay.h"
#include "tools/explain/wording.h"

namespace env_vault {
namespace {

constexpr size_t kListedRuns = 20;

bool UsesLayer(const JobRecords& job, const SecretPath& wanted) {
  for (const Process& process : job.processes) {
    for (const LayerSeen& layer : process.start->layers) {
      const bool is_named =
          layer.path == wanted.path || layer.path == WithoutApiForm(layer.mount, wanted.path);
      if (is_named && (wanted.version == 0 || layer.version == wanted.version)) return true;
    }
  }
  return false;
}

bool IsRunId(const std::string& name) { return name.starts_with(kRunIdPrefix); }

std::vector<JudgedJob> JudgeJobs(Archive& archive, const RecordReader& reader,
                                 const ExplainOptions& options, bool wants_last) {
  std::vector<JudgedJob> jobs;
  const int64_t maybe_newer = wants_last ? reader.LostOfUnknownJobs() : 0;
  for (auto& [name, records] : archive.jobs()) {
    if (records.processes.empty() || (wants_last && name != archive.newest()->second) ||
        (options.using_layer && !UsesLayer(records, *options.using_layer)))
      continue;
    jobs.push_back(JudgedJob::Of(name, std::move(records), reader.LostOf(name) + maybe_newer));
    // Runs with no name have nothing to do with each other.
    std::vector<Verdict>& runs = jobs.back().runs;
    if (wants_last && name.empty()) runs.erase(runs.begin(), runs.end() - 1);
  }
  std::ranges::stable_sort(jobs, {}, [](const JudgedJob& job) { return job.runs.front().order; });
  return jobs;
}

// Gives at most `count` runs, each as a job, with the newest last.
std::vector<JudgedJob> NewestRuns(const std::vector<JudgedJob>& jobs, size_t count) {
  std::multimap<WallTime, std::pair<const JudgedJob*, const Verdict*>> by_order;
  for (const JudgedJob& job : jobs) {
    for (const Verdict& run : job.runs) by_order.insert({run.order, {&job, &run}});
  }
  while (by_order.size() > count) by_order.erase(by_order.begin());
  std::vector<JudgedJob> runs;
  runs.reserve(by_order.size());
  for (const auto& [order, run] : by_order) runs.push_back(run.first->Only(*run.second));
  return runs;
}

std::optional<JudgedJob> FindJobOrRun(const std::vector<JudgedJob>& jobs, const std::string& name) {
  for (const JudgedJob& job : jobs) {
    if (job.name == name) return job;
    const auto run = std::ranges::find(job.runs, name, &Verdict::id);
    if (run != job.runs.end()) return job.Only(*run);
  }
  return std::nullopt;
}

// Says the counts that are not zero, and gives all.
Json SayPassedOver(const PassedOver& counts) {
  const std::tuple<int64_t, const char*, const char*> kinds[] = {
      {counts.other_lines, "other_lines", "other lines"},
      {counts.damaged, "damaged", "records that are cut off or damaged"},
      {counts.newer, "newer", "records of a newer format, which need a newer nccl-vault"},
      {counts.unreadable_files, "unreadable_files", "files that cannot be read"}};
  Json json = Json::Object();
  for (const auto& [count, member, words] : kinds) {
    json.Add(Json::Number(count), member);
    if (count > 0) Say(Concat("passed over ", words, ": ", count));
  }
  return json;
}

Result<std::vector<std::string>> SourcesOf(const Job& job, const ExplainOptions& options) {
  if (!options.sources.empty()) return options.sources;
  Tracker unheard;
  const std::string folder =
      RecordDestination::Of(ParseSettings(job.environment, unheard).settings, true).folder;
  if (!folder.empty()) return std::vector{folder};
  return BadSetting(
      "NCCL_ENV_VAULT_REPORT names no folder; give the folder or the job's log, or - for stdin");
}

// The name as a record has it.
std::string AsRecorded(const std::string& job) {
  return std::string(AsJsonString(BoundedJobName(job)).AsString());
}

Error FoundNoRecord(std::string_view of_what) {
  return {ErrorKind::kNotFound,
          Concat("found no record", of_what, "; a rank writes one when NCCL starts, under ",
                 "`nccl-vault exec --plugin` or with NCCL_ENV_VAULT_REPORT")};
}

Status PrintContrast(const std::vector<JudgedJob>& jobs, const ExplainOptions& options,
                     bool& differs) {
  std::vector<JudgedJob> two = NewestRuns(jobs, options.diff.empty() ? 2 : 0);
  for (const std::string& name : options.diff) {
    std::optional<JudgedJob> found = FindJobOrRun(jobs, AsRecorded(name));
    if (!found) return FoundNoRecord(" of job " + Printable(name));
    two.push_back(std::move(*found));
  }
  if (two.size() < 2) return FoundNoRecord(" of two runs");
  for (const JudgedJob& job : two) {
    if (const State state = job.Worst().state; !Passes(state))
      Say(Concat("the verdict on ", NameOfJob(job), " is ", NameOf(state),
                 "; --job gives the details"));
  }
  const Contrast contrast = Contrast::Between(two[0], two[1]);
  differs = !contrast.rows.empty();
  return options.json ? Print(contrast.AsJson()) : Print(contrast.AsText());
}

Status PrintVerdicts(const std::vector<JudgedJob>& jobs, const Json& passed_over,
                     const ExplainOptions& options) {
  State worst = State::kOk;
  int64_t failing = 0;
  for (const JudgedJob& job : jobs) {
    worst = std::max(worst, job.Worst().state);
    failing += Passes(job.Worst().state) ? 0 : 1;
  }
  Json json = Json::Object({{"ok", Json::Boolean(Passes(worst))},
                            {"state", Json::String(NameOf(worst))},
                            {"passed_over", passed_over}});
  if (options.json) json.Add(JobsAsJson(jobs), "jobs");
  const bool is_list = jobs.size() > 1 || (options.using_layer && !options.job);
  if (options.list) return options.json ? Print(json) : Print(ListRuns(jobs));
  Status printed =
      options.json ? Print(json) : Print(is_list ? ListJobs(jobs) : DescribeOneJob(jobs.front()));
  if (!printed.ok() || failing == 0) return printed;
  return Error{ErrorKind::kRefused,
               !is_list ? "not every rank is known to have the job's settings"
                        : Concat(failing, " of ", jobs.size(),
                                 " jobs had a fault, or may have; --job gives the details")};
}

}  // namespace

Status RunExplain(const Job& job, const ExplainOptions& options, bool& differs) {
  const Result<std::vector<std::string>> sources = SourcesOf(job, options);
  RETURN_IF_ERROR(sources);
  Names names;
  if (options.job) names.insert(AsRecorded(*options.job));
  for (const std::string& name : options.diff) names.insert(AsRecorded(name));
  const bool wants_last =
      options.last || (!options.format.empty() && !options.job && !options.using_layer);
  Archive archive;
  // A run may be of any job. The newest job of one source may be an older one of the next.
  RecordReader reader(archive, std::ranges::any_of(names, IsRunId) ? Names() : names,
                      wants_last && sources->size() == 1);
  for (const std::string& source : *sources) {
    Status read = reader.Read(source);
    if (read.ok()) continue;
    if (!options.sources.empty()) return read;
    return Error{
        read.error().kind,
        read.error().message +
            "; either no job has left a record yet, or you must name the folder that has them"};
  }
  const Json passed_over = SayPassedOver(reader.passed_over());
  std::vector<JudgedJob> jobs = JudgeJobs(archive, reader, options, wants_last);
  if (options.is_diff) return PrintContrast(jobs, options, differs);
  if (options.job && IsRunId(*options.job)) {
    std::optional<JudgedJob> found = FindJobOrRun(jobs, AsRecorded(*options.job));
    jobs.clear();
    if (found) jobs.push_back(std::move(*found));
  }
  if (jobs.empty())
    return FoundNoRecord(options.job || options.using_layer ? " of such a job" : "");
  // A job that stopped before NCCL started left no record, and the one before must not pass for it.
  if (wants_last && archive.newest())
    Say("the newest record is from " + FormatRfc3339(archive.newest()->first));
  if (!options.format.empty()) return PrintReplay(NewestRuns(jobs, 1).front().runs.front());
  if (options.list) jobs = NewestRuns(jobs, kListedRuns);
  return PrintVerdicts(jobs, passed_over, options);
}

}  // namespace env_vault
