#include "tools/explain/judged_job.h"

#include <pwd.h>

#include <algorithm>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "settings/secret_path.h"
#include "tools/explain/account.h"
#include "tools/explain/wording.h"

namespace env_vault {
namespace {

std::string NameOfKey(const RunKey& key) {
  std::vector<std::string> parts;
  if (key.requeue.value_or(0) > 0) parts.push_back(Concat("requeue ", key.requeue.value_or(0)));
  if (key.step) parts.push_back(Concat("step ", *key.step));
  if (!key.mpi_job.empty()) parts.push_back("MPI job " + Printable(key.mpi_job));
  if (key.restart.value_or(0) > 0) parts.push_back(Concat("restart ", key.restart.value_or(0)));
  return Join(parts, ", ");
}

// Runs that the launchers name alike are numbered.
std::vector<std::string> NamesOfRuns(const JudgedJob& job) {
  std::map<std::string, int64_t> counts;
  std::map<std::string, int64_t> numbers;
  for (const Verdict& run : job.runs) ++counts[NameOfKey(run.key)];
  std::vector<std::string> names;
  for (const Verdict& run : job.runs) {
    std::string& name = names.emplace_back(NameOfKey(run.key));
    if (name.empty() || counts[name] > 1)
      name = Concat(name, name.empty() ? "" : ", ", "run ", ++numbers[name]);
  }
  return names;
}

std::string SummarizeJob(const JudgedJob& job) {
  const Verdict& worst = job.Worst();
  if (job.runs.size() == 1) return Summarize(worst);
  if (worst.state == State::kOk)
    return Concat("the ranks agree in each of its ", job.runs.size(), " runs");
  return Concat("in ", NamesOfRuns(job)[&worst - job.runs.data()], ", ", Summarize(worst));
}

// Gives the first run's usual layers in their order, and then some that other ranks or runs had.
std::vector<LayerSeen> LayersOfJob(const JudgedJob& job) {
  std::vector<LayerSeen> layers = job.runs.front().groups.front().start->layers;
  for (const Verdict& run : job.runs) {
    for (const auto& [layer, ranks] : run.layers) {
      if (layers.size() < kMaxLayers && std::ranges::count(layers, layer) == 0)
        layers.push_back(layer);
    }
  }
  return layers;
}

std::set<int64_t> UidsOf(const JudgedJob& job) {
  std::set<int64_t> uids;
  for (const Verdict& run : job.runs) uids.insert(run.uids.begin(), run.uids.end());
  return uids;
}

std::string StartOf(const JudgedJob& job) {
  const std::string time = FormatRfc3339(job.runs.front().time);
  return time.substr(0, time.find('.'));
}

std::string UsersOf(const JudgedJob& job) {
  std::vector<std::string> names;
  for (const int64_t uid : UidsOf(job)) {
    const passwd* user = getpwuid(static_cast<uid_t>(uid));
    names.push_back(user == nullptr ? Concat("uid ", uid) : user->pw_name);
  }
  return names.empty() ? "-" : Printable(Join(names, ","));
}

}  // namespace

JudgedJob JudgedJob::Of(std::string name, JobRecords records, int64_t lost) {
  JudgedJob job{std::move(name)};
  for (Run& run : SortIntoRuns(std::move(records), lost))
    job.runs.push_back(Verdict::On(std::move(run)));
  std::ranges::stable_sort(job.runs, {}, &Verdict::order);
  return job;
}

const Verdict& JudgedJob::Worst() const {
  return *std::ranges::max_element(runs, {}, &Verdict::state);
}

std::string NameOfJob(const JudgedJob& job) {
  if (job.is_one_run) return job.runs.front().id;
  return job.name.empty() ? "a job with no name" : "job " + Printable(job.name);
}

std::string DescribeOneJob(const JudgedJob& job) {
  std::string text =
      Concat(Painted(job.Worst().state), ": ", NameOfJob(job), ": ", SummarizeJob(job), "\n");
  const std::vector<std::string> names = NamesOfRuns(job);
  for (size_t at = 0; at < job.runs.size(); ++at) {
    const Verdict& run = job.runs[at];
    if (job.runs.size() > 1)
      text += Concat("\n== ", Painted(run.state), ": ", names[at], ": ", Summarize(run), "\n");
    text += GiveAccount(run);
  }
  return text;
}

std::string ListJobs(const std::vector<JudgedJob>& jobs) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(jobs.size());
  for (const JudgedJob& job : jobs) {
    rows.push_back({Painted(job.Worst().state), NameOfJob(job), UsersOf(job), StartOf(job),
                    DescribeLayers(LayersOfJob(job)), SummarizeJob(job)});
  }
  return AlignColumns(std::move(rows));
}

std::string ListRuns(const std::vector<JudgedJob>& runs) {
  std::vector<std::vector<std::string>> rows = {
      {"RUN", "STARTED", "USER", "RANKS", "VERSIONS", "JOB", "VERDICT"}};
  for (const JudgedJob& job : runs) {
    const Verdict& run = job.runs.front();
    rows.push_back({run.id, StartOf(job), UsersOf(job),
                    Concat(run.sizes.empty() ? run.present.size() : run.sizes.rbegin()->first),
                    DescribeLayers(LayersOfJob(job)), job.name.empty() ? "-" : Printable(job.name),
                    Concat(Painted(run.state), ": ", Summarize(run))});
  }
  return AlignColumns(std::move(rows));
}

Json JobsAsJson(const std::vector<JudgedJob>& jobs) {
  Json list = Json::Array();
  for (const JudgedJob& job : jobs) {
    Json runs = Json::Array();
    for (const Verdict& run : job.runs) {
      runs.Add(Json::Object({{"id", Json::String(run.id)},
                             {"step", NumberOrNull(run.key.step)},
                             {"mpi_job", StringOrNull(run.key.mpi_job)},
                             {"restart", NumberOrNull(run.key.restart)},
                             {"requeue", NumberOrNull(run.key.requeue)},
                             {"time", Json::String(FormatRfc3339(run.time))}}));
      std::ranges::move(VerdictAsJson(run).children,
                        std::back_inserter(runs.children.back().children));
    }
    Json uids = Json::Array();
    for (const int64_t uid : UidsOf(job)) uids.Add(Json::Number(uid));
    const State state = job.Worst().state;
    list.Add(Json::Object({{"job", StringOrNull(job.name)},
                           {"uids", uids},
                           {"ok", Json::Boolean(Passes(state))},
                           {"state", Json::String(NameOf(state))}}));
    list.children.back().Add(std::move(runs), "runs");
  }
  return list;
}

}  // namespace env_vault
