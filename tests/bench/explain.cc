// Measures records, and `nccl-vault explain` on a large job's.

#include <filesystem>

#include "bench/race.h"
#include "bench/suites.h"
#include "support/plugin_run.h"

namespace bench {
namespace {

constexpr int kRanksOfANode = 8;
constexpr int kRanks = 16384;
constexpr int kTenth = kRanks / 10 / kRanksOfANode * kRanksOfANode;
constexpr int kCommunicatorsOfARank = 20;

// Gives the two records that the plugin writes for a usual secret.
std::string RealRecords() {
  mock_vault::Server vault;
  vault.PutRaw("secret/nccl", ToJson(Entries(kUsualEntries)));
  const Env env = {{"NCCL_ENV_VAULT_REPORT", "stderr"},
                   {"SLURM_JOB_ID", "4711"},
                   {"RANK", "777777"},
                   {"WORLD_SIZE", "888888"}};
  std::vector<std::string> names;
  for (const auto& [name, value] : Entries(kUsualEntries)) names.push_back(name);
  return test_support::RunPlugin(JobEnvironment(test_support::With(SettingsFor(vault), env)), names)
      .log;
}

std::string WithMember(std::string records, const std::string& member, const std::string& value) {
  const std::string key = '"' + member + "\":";
  for (size_t at = 0; (at = records.find(key, at + 1)) != std::string::npos;)
    records.replace(at + key.size(), records.find(',', at) - at - key.size(), value);
  return records;
}

// Gives the lines of a rank's communicators, of which the first has all ranks.
std::string Communicators(const std::string& ending, int rank, int ranks, int count) {
  std::string start = WithMember(ending, "event", R"("communicator")");
  start.erase(start.find(R"("never_asked")"));
  std::string lines;
  for (int at = 0; at < count; ++at) {
    const int size = at == 0 ? ranks : kRanksOfANode;
    lines += start + R"("communicator":{"id":")" + std::to_string(rank / size * count + at) +
             R"(","rank":)" + std::to_string(rank % size) + R"(,"ranks":)" + std::to_string(size) +
             R"(,"verdict":"agree","reason":null}})" + "\n";
  }
  return lines;
}

// Gives the files, one for each node.
std::vector<std::string> WriteJob(const std::string& records, int ranks,
                                  const test_support::TempDir& folder,
                                  const std::string& start = "4711", int communicators = 0) {
  std::vector<std::string> files;
  for (int first = 0; first < ranks; first += kRanksOfANode) {
    const std::string host = "gpu" + std::to_string(first / kRanksOfANode);
    const std::string of_node =
        WithMember(WithMember(records, "host", '"' + host + '"'), "ranks", std::to_string(ranks));
    std::string text;
    for (int rank = first; rank < std::min(first + kRanksOfANode, ranks); ++rank) {
      const std::string own = WithMember(WithMember(of_node, "rank", std::to_string(rank)), "pid",
                                         std::to_string(rank));
      text += own + Communicators(own.substr(own.find('\n') + 1), rank, ranks, communicators);
    }
    files.push_back(
        folder.Write(std::string(start).append(".").append(host).append(".0.jsonl"), text));
  }
  return files;
}

// Fills a default folder with 90 days of 20 jobs, each of two nodes. Job 0 is the newest.
void WriteHistory(const std::string& records, const test_support::TempDir& home) {
  for (int job = 0; job < 90 * 20; ++job) {
    const auto age = std::chrono::minutes(72 * job);
    const time_t then =
        std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - age);
    char time[32];
    tm parts{};
    strftime(time, sizeof(time), R"("%FT%TZ")", gmtime_r(&then, &parts));
    const std::string name = std::to_string(job);
    const std::string of_job =
        WithMember(WithMember(records, "time", time), "job", '"' + name + '"');
    for (const std::string& file : WriteJob(of_job, 2 * kRanksOfANode, home, "nccl-vault/" + name))
      std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now() - age);
  }
}

Contender Explain(const std::string& name, const test_support::TempDir& folder, int ranks) {
  return CommandContender(name, {kNcclVault, "explain", folder.path()}, {},
                          "all " + std::to_string(ranks) + " ranks agree");
}

}  // namespace

Rows MeasureExplain(const Options& /*options*/) {
  const std::string records = RealRecords();
  const test_support::TempDir large;
  const test_support::TempDir small;
  std::vector<std::string> jq = WriteJob(records, kRanks, large, "4711", kCommunicatorsOfARank);
  WriteJob(records, kTenth, small, "4711", kCommunicatorsOfARank);
  const test_support::TempDir home;
  WriteHistory(records, home);
  const Env state = {{"XDG_STATE_HOME", home.path()}};
  jq.insert(jq.begin(), {"jq", "-c", ".digest"});
  const Medians medians =
      Race({Explain("explain", large, kRanks), Explain("explain, a tenth", small, kTenth),
            CommandContender("jq", jq, {}, "null\n\""),
            CommandContender("last", {kNcclVault, "explain", "--last"}, state,
                             "ok: job 0: all 16 ranks"),
            CommandContender("all", {kNcclVault, "explain"}, state, "all 16 ranks agree")},
           5);
  const Sample& explain = medians.at("explain");
  return {{"a record of a usual secret", "limit", "KiB",
           static_cast<double>(records.find('\n')) / 1024, 4, 1},
          {"explain, 16,384 ranks", "jq", "ms", explain.total_ms, medians.at("jq").total_ms, 0.6},
          {"explain, ten times the ranks", "a tenth", "ms", explain.total_ms,
           medians.at("explain, a tenth").total_ms, 12},
          {"explain, peak memory", "limit", "MiB", explain.peak_kib / 1024, 32, 1},
          {"explain --last, 90 days of jobs", "all of them", "ms", medians.at("last").total_ms,
           medians.at("all").total_ms, 0.1}};
}

}  // namespace bench
