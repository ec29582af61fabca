#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include "bench/suites.h"
#include "bench/workload.h"
#include "host/loaded_plugin.h"
#include "mock-vault/server.h"

namespace bench {
namespace {

using Lookup = const char* (*)(const char*);

constexpr char kScanPlugin[] = BUILD_DIR "/lib/libbaseline-scan.so";

// A plugin between its init and its finalize.
struct RunningPlugin : test_support::LoadedPlugin {
  explicit RunningPlugin(const std::string& path) : LoadedPlugin(path.c_str()) {
    if (Init() != ncclSuccess) throw std::runtime_error("init failed in " + path);
  }
  ~RunningPlugin() { Finalize(); }
};

// The nanoseconds of CPU time for one look-up, in each repetition of each benchmark.
struct Samples : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      by_name[run.run_name.function_name].push_back(run.GetAdjustedCPUTime());
    }
  }

  std::map<std::string, std::vector<double>> by_name;
};

void Register(const char* title, Lookup lookup, const std::vector<std::string>& names,
              int threads) {
  benchmark::RegisterBenchmark(title,
                               [lookup, &names](benchmark::State& state) {
                                 while (state.KeepRunningBatch(std::ssize(names))) {
                                   for (const std::string& name : names) {
                                     benchmark::DoNotOptimize(lookup(name.c_str()));
                                   }
                                 }
                               })
      ->Threads(threads)
      ->MinTime(0.03)
      ->Repetitions(25);
}

// Throws unless each name gives its value in `entries`, or else the environment's.
void CheckAnswers(Lookup lookup, const Env& entries, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto entry = entries.find(name);
    const char* value = lookup(name.c_str());
    if (entry == entries.end() ? value != getenv(name.c_str())
                               : value == nullptr || value != entry->second) {
      throw std::runtime_error("a wrong answer for " + name);
    }
  }
}

std::vector<std::string> Shuffled(std::vector<std::string> names) {
  std::shuffle(names.begin(), names.end(), std::mt19937(1));
  return names;
}

Lookup PlainGetenv() { return reinterpret_cast<Lookup>(dlsym(RTLD_DEFAULT, "getenv")); }

// Fills in the row's figures.
Row Compare(Row row, Lookup measured, Lookup baseline, const std::vector<std::string>& names,
            int threads = 1) {
  Samples samples;
  Register("measured", measured, names, threads);
  Register("baseline", baseline, names, threads);
  benchmark::RunSpecifiedBenchmarks(&samples);
  benchmark::ClearRegisteredBenchmarks();
  row.unit = "ns";
  row.measured = Median(samples.by_name.at("measured"));
  row.baseline = Median(samples.by_name.at("baseline"));
  return row;
}

// Replaces the process's environment for as long as it lives.
class ScopedEnvironment {
 public:
  explicit ScopedEnvironment(const Env& env)
      : saved_(environ),
        assignments_(test_support::Assignments(env)),
        pointers_(test_support::Pointers(assignments_)) {
    environ = pointers_.data();
  }
  ~ScopedEnvironment() { environ = saved_; }
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;

 private:
  char** saved_;
  std::vector<std::string> assignments_;
  std::vector<char*> pointers_;
};

Row MeasureHits(const Build& build, mock_vault::Server& vault, size_t count,
                std::optional<double> max_ratio, int threads = 1) {
  const Env entries = Entries(count);
  vault.PutRaw("secret/nccl", ToJson(entries));
  const ScopedEnvironment job(JobEnvironment(SettingsFor(vault)));
  const RunningPlugin plugin(build.path);
  const RunningPlugin scan(kScanPlugin);
  const auto add = reinterpret_cast<void (*)(const char*, const char*)>(scan.Symbol("AddEntry"));
  std::vector<std::string> names;
  for (const auto& [name, value] : entries) {
    add(name.c_str(), value.c_str());
    names.push_back(name);
  }
  CheckAnswers(plugin.get_env(), entries, names);
  CheckAnswers(scan.get_env(), entries, names);
  std::string what = "getEnv hit, " + std::to_string(count) + " entries";
  if (threads > 1) what += ", " + std::to_string(threads) + " threads";
  return Compare({.what = what, .baseline_name = "strcmp scan", .max_ratio = max_ratio},
                 plugin.get_env(), scan.get_env(), Shuffled(names), threads);
}

Row MeasureMisses(const Build& build, mock_vault::Server& vault, bool with_locks) {
  Env entries = Entries(32);
  if (with_locks)
    entries["NCCL_ENV_LOCKED"] = "NCCL_IB_*,NCCL_SOCKET_*,NCCL_NET_*,NCCL_ALGO,NCCL_PROTO";
  vault.PutRaw("secret/nccl", ToJson(entries));
  const ScopedEnvironment job(JobEnvironment(SettingsFor(vault)));
  const RunningPlugin plugin(build.path);
  std::vector<std::string> names = ParameterNames();
  std::erase_if(names, [&](const std::string& name) {
    return entries.contains(name) || getenv(name.c_str()) != nullptr;
  });
  CheckAnswers(plugin.get_env(), entries, names);
  return Compare(
      {.what = with_locks ? "getEnv miss, with 5 locks" : "getEnv miss", .baseline_name = "getenv"},
      plugin.get_env(), PlainGetenv(), Shuffled(names));
}

// The time of all the job's look-ups together. The secret holds every third name, up to its size.
Row MeasurePyTorchJob(const Build& build, mock_vault::Server& vault, bool is_launched) {
  const std::vector<std::string> names = PyTorchLookups();
  Env entries;
  for (size_t i = 0; entries.size() < kUsualEntries; i += 3) entries[names.at(i)] = "1";
  vault.PutRaw("secret/nccl", ToJson(entries));
  const test_support::TempDir folder;
  const Env settings = SettingsFor(vault);
  const ScopedEnvironment job(
      JobEnvironment(is_launched ? AfterHandOver(settings, folder) : settings));
  const RunningPlugin plugin(build.path);
  std::vector<std::string> unguarded = names;
  std::erase(unguarded, "NCCL_GRAPH_FILE");
  CheckAnswers(plugin.get_env(), entries, unguarded);
  Row row = Compare({.what = std::to_string(names.size()) + " look-ups of a PyTorch job" +
                             (is_launched ? ", after a hand-over" : ""),
                     .baseline_name = "getenv",
                     .max_ratio = 1.2},
                    plugin.get_env(), PlainGetenv(), names);
  row.unit = "us";
  row.measured *= static_cast<double>(names.size()) / 1000;
  row.baseline *= static_cast<double>(names.size()) / 1000;
  return row;
}

}  // namespace

Rows MeasureLookups(const Options& options) {
  static char program[] = "bench";
  char interleave[] = "--benchmark_enable_random_interleaving=true";
  char* arguments[] = {program, interleave};
  int count = 2;
  benchmark::Initialize(&count, arguments);

  mock_vault::Server vault;
  Rows rows;
  for (const Build& build : options.builds) {
    for (Row row :
         {MeasureHits(build, vault, 32, 0.5), MeasureHits(build, vault, 32, std::nullopt, 2),
          MeasureHits(build, vault, 32, std::nullopt, 4), MeasureHits(build, vault, 256, 0.06),
          MeasureMisses(build, vault, false), MeasureMisses(build, vault, true),
          MeasurePyTorchJob(build, vault, false), MeasurePyTorchJob(build, vault, true)}) {
      row.what = build.name() + ": " + row.what;
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace bench
