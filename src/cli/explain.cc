#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/explain/account.h"
#include "cli/explain/record_reader.h"
#include "cli/explain/restarts.h"
#include "record/destination.h"

namespace env_vault {
namespace {

// Steps and restarts are judged apart.
struct JudgedJob {
  struct JudgedRun {
    Run::Key key;
    Verdict verdict;
  };

  const JudgedRun* FirstFault() const {
    const auto found = std::ranges::find_if(runs, [](auto& run) { return !run.verdict.IsSound(); });
    return found == runs.end() ? nullptr : &*found;
  }

  std::string name;
  std::vector<JudgedRun> runs;  // They are in the order in which they began.
};

bool UsesLayer(const Runs& runs, const SecretPath& wanted) {
  for (const auto& [key, run] : runs) {
    for (const RankRecord& record : run.records) {
      for (const LayerSeen& layer : record.start->layers) {
        const bool is_named =
            layer.path == wanted.path || layer.path == WithoutApiForm(layer.mount, wanted.path);
        if (is_named && (wanted.version == 0 || layer.version == wanted.version)) return true;
      }
    }
  }
  return false;
}

std::vector<JudgedJob> JudgeJobs(Archive& archive, const std::optional<SecretPath>& wanted) {
  std::vector<JudgedJob> jobs;
  int64_t only_ended = 0;
  for (auto& [name, runs] : archive.jobs()) {
    if (wanted && !UsesLayer(runs, *wanted)) continue;
    JudgedJob job{name};
    for (auto& [key, run] : AlignRestarts(std::move(runs))) {
      if (run.records.empty()) {
        ++only_ended;
      } else {
        job.runs.push_back({key, Verdict::On(run)});
      }
    }
    std::ranges::stable_sort(
        job.runs, {}, [](auto& run) -> auto& { return run.verdict.time; });
    if (!job.runs.empty()) jobs.push_back(std::move(job));
  }
  if (only_ended > 0) Say(Concat("passed over runs whose init records are all gone: ", only_ended));
  std::ranges::stable_sort(
      jobs, {}, [](const JudgedJob& job) -> auto& { return job.runs.front().verdict.time; });
  return jobs;
}

std::string NameOfRun(const Run::Key& key) {
  std::vector<std::string> parts;
  if (key.requeue.value_or(0) > 0) parts.push_back(Concat("requeue ", key.requeue.value_or(0)));
  if (key.step) parts.push_back(Concat("step ", *key.step));
  if (!key.mpi_job.empty()) parts.push_back("MPI job " + Printable(key.mpi_job));
  if (key.restart.value_or(0) > 0) parts.push_back(Concat("restart ", key.restart.value_or(0)));
  return parts.empty() ? "first run" : Join(parts, ", ");
}

std::string Grade(bool is_sound) {
  return is_sound ? Paint("ok", Colour::kGreen) : Paint("FAULT", Colour::kRed);
}

std::string NameOfJob(const JudgedJob& job) {
  return job.name.empty() ? "a job with no name" : "job " + Printable(job.name);
}

std::string SummarizeJob(const JudgedJob& job) {
  if (job.runs.size() == 1) return Summarize(job.runs.front().verdict);
  const JudgedJob::JudgedRun* fault = job.FirstFault();
  if (fault == nullptr) return Concat("the ranks agree in each of its ", job.runs.size(), " runs");
  return Concat("in ", NameOfRun(fault->key), ", ", Summarize(fault->verdict));
}

std::string DescribeOneJob(const JudgedJob& job) {
  std::string text = Concat(Grade(job.FirstFault() == nullptr), ": ", NameOfJob(job), ": ",
                            SummarizeJob(job), "\n");
  for (const auto& [key, verdict] : job.runs) {
    if (job.runs.size() > 1)
      text += Concat("\n== ", Grade(verdict.IsSound()), ": ", NameOfRun(key), ": ",
                     Summarize(verdict), "\n");
    text += GiveAccount(verdict);
  }
  return text;
}

// Gives the first run's usual layers in their order, and then some that other ranks or runs had.
std::vector<LayerSeen> LayersOfJob(const JudgedJob& job) {
  std::vector<LayerSeen> layers = job.runs.front().verdict.groups.front().start->layers;
  for (const auto& [key, verdict] : job.runs) {
    for (const auto& [layer, ranks] : verdict.layers) {
      if (layers.size() < kMaxLayers && std::ranges::count(layers, layer) == 0)
        layers.push_back(layer);
    }
  }
  return layers;
}

std::string ListJobs(const std::vector<JudgedJob>& jobs) {
  std::vector<std::vector<std::string>> rows;
  for (const JudgedJob& job : jobs) {
    const std::string& time = job.runs.front().verdict.time;
    rows.push_back({Grade(job.FirstFault() == nullptr), NameOfJob(job),
                    Printable(time.substr(0, time.find('.'))), DescribeLayers(LayersOfJob(job)),
                    SummarizeJob(job)});
  }
  return AlignColumns(std::move(rows));
}

Json JobsAsJson(const std::vector<JudgedJob>& jobs) {
  Json list = Json::Array();
  for (const JudgedJob& job : jobs) {
    Json runs = Json::Array();
    for (const auto& [key, verdict] : job.runs) {
      runs.Add(Json::Object({{"step", NumberOrNull(key.step)},
                             {"mpi_job", StringOrNull(key.mpi_job)},
                             {"restart", NumberOrNull(key.restart)},
                             {"requeue", NumberOrNull(key.requeue)},
                             {"time", AsJsonString(verdict.time)}}));
      std::ranges::move(VerdictAsJson(verdict).children,
                        std::back_inserter(runs.children.back().children));
    }
    list.Add(Json::Object(
        {{"job", StringOrNull(job.name)}, {"ok", Json::Boolean(job.FirstFault() == nullptr)}}));
    list.children.back().Add(std::move(runs), "runs");
  }
  return list;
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
  Reporter unheard;
  const std::string folder =
      RecordDestination::Of(ParseSettings(job.environment, unheard).settings, true).folder;
  if (!folder.empty()) return std::vector{folder};
  return BadSetting(
      "NCCL_ENV_VAULT_REPORT names no folder; give the folder or the job's log, or - for stdin");
}

}  // namespace

Status RunExplain(const Job& job, const ExplainOptions& options) {
  const Result<std::vector<std::string>> sources = SourcesOf(job, options);
  if (!sources.ok()) return sources.error();
  Archive archive;
  std::optional<std::string> name;
  if (options.job) name = AsJsonString(BoundedJobName(*options.job)).AsString();
  RecordReader reader(archive, name);
  for (const std::string& source : *sources) {
    if (Status read = reader.Read(source); !read.ok()) return read;
  }
  const Json passed_over = SayPassedOver(reader.passed_over());
  const std::vector<JudgedJob> jobs = JudgeJobs(archive, options.using_layer);
  if (jobs.empty()) {
    return Error{
        ErrorKind::kNotFound,
        Concat("found no record", options.job || options.using_layer ? " of such a job" : "",
               "; a rank writes one when NCCL starts, under `nccl-vault exec --plugin` or with "
               "NCCL_ENV_VAULT_REPORT")};
  }
  const auto faults =
      std::ranges::count_if(jobs, [](auto& one) { return one.FirstFault() != nullptr; });
  Json json = Json::Object({{"ok", Json::Boolean(faults == 0)}, {"passed_over", passed_over}});
  if (options.json) json.Add(JobsAsJson(jobs), "jobs");
  Status printed = options.json
                       ? Print(json)
                       : Print(jobs.size() == 1 ? DescribeOneJob(jobs.front()) : ListJobs(jobs));
  if (!printed.ok() || faults == 0) return printed;
  return BadSetting(jobs.size() == 1 ? "not every rank is known to have the job's settings"
                                     : Concat(faults, " of ", jobs.size(),
                                              " jobs had a fault; --job gives the details"));
}

}  // namespace env_vault
