#include <functional>
#include <stdexcept>

#include "bench/suites.h"
#include "bench/workload.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"

namespace bench {
namespace {

constexpr char kCurlPlugin[] = BUILD_DIR "/lib/libbaseline-curl.so";
constexpr int kWarmUpRounds = 5;

// Runs once in a fresh process, and gives the milliseconds that it took.
using Contender = std::function<double()>;

// Each round runs every contender once, starting with another, so that drift hits all alike.
std::vector<double> InterleavedMedians(const std::vector<Contender>& contenders, int rounds) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < kWarmUpRounds + rounds; ++round) {
    for (size_t turn = 0; turn < contenders.size(); ++turn) {
      const size_t index = (round + turn) % contenders.size();
      const double milliseconds = contenders[index]();
      if (round >= kWarmUpRounds) samples[index].push_back(milliseconds);
    }
  }
  std::vector<double> medians(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) medians[i] = Median(samples[i]);
  return medians;
}

}  // namespace

Rows MeasureStartup(const Options& options) {
  if (!test_support::HasPeer(test_support::kVaultPeer)) {
    throw std::runtime_error("start-up needs real Vault; run scripts/install-peers vault");
  }
  const test_support::RealVault vault;
  const Env entries = Entries(32);
  vault.PutRaw("secret/nccl", ToJson(entries));
  Env settings = vault.ClientEnv(vault.CreateToken({.readable = {"secret/data/nccl"}}));
  settings["NCCL_ENV_VAULT_REQUIRED"] = "1";

  const auto load = [&](const char* mode, const std::string& plugin, const Env& env) -> Contender {
    return [&entries, mode, plugin, job = JobEnvironment(env)] {
      return RunForFigure({kBenchHost, mode, plugin, entries.begin()->first}, job);
    };
  };
  // The first warm-up round fills the cache, and the entry outlasts the run.
  const test_support::TempDir cache;
  const Env cached = test_support::With(
      settings, {{"NCCL_ENV_VAULT_CACHE_DIR", cache.path()}, {"NCCL_ENV_VAULT_CACHE_TTL", "24h"}});
  const std::vector<double> medians = InterleavedMedians(
      {load("startup", kCurlPlugin, settings), load("startup", options.plugin, settings),
       load("init", options.plugin, settings), load("init", options.plugin, cached)},
      options.runs);
  return {{.what = "dlopen and init, 32 entries",
           .baseline_name = "bare libcurl GET",
           .unit = "ms",
           .measured = medians[1],
           .baseline = medians[0],
           .max_ratio = 1.1},
          {.what = "init from a warm cache, 32 entries",
           .baseline_name = "uncached init",
           .unit = "ms",
           .measured = medians[3],
           .baseline = medians[2],
           .max_ratio = 0.5}};
}

}  // namespace bench
