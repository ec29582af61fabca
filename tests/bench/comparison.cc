#include "bench/race.h"
#include "bench/suites.h"
#include "mock-vault/server.h"

namespace bench {
namespace {

constexpr char kCommunicatorHost[] = BUILD_DIR "/bin/communicator-host";
constexpr char kMadeUpNccl[] = BUILD_DIR "/lib/libmade-up-nccl.so";

// Gives the time that the plugin adds to the first communicator of a fresh process. That one also
// pays for the tag, and for the search for a user's profiler.
double MillisecondsFor(int ranks, const Env& env) {
  std::string tags = "time:me";
  for (int rank = 1; rank < ranks; ++rank) tags += ",same";
  const test_support::Finished run = test_support::RunProcess(
      {kCommunicatorHost, std::string("nccl:") + kMadeUpNccl, "start:23203", tags}, env);
  const bool has_compared = run.err.find(R"("verdict":"agree")") != std::string::npos;
  RequireRightValues(run.status == 0 && has_compared == (env.at("NCCL_ENV_VAULT_COMPARE") != "off"),
                     "a communicator");
  return std::stod(run.out);
}

}  // namespace

Rows MeasureComparison(const Options& options) {
  mock_vault::Server vault;
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_PROTO", "^LL128"}});
  Rows rows;
  for (const Build& build : options.builds) {
    Env env = test_support::With(SettingsFor(vault), {{"NCCL_ENV_PLUGIN", build.path},
                                                      {"NCCL_CUMEM_ENABLE", "1"},
                                                      {"NCCL_ENV_VAULT_REPORT", "stderr"}});
    for (const auto& [ranks, most] : {std::pair(8, 2.0), {16384, 25.0}}) {
      std::map<std::string, std::vector<double>> samples;
      for (int round = 0; round < options.fewer_runs(); ++round) {
        for (const char* mode : {"stop", "off"}) {
          env["NCCL_ENV_VAULT_COMPARE"] = mode;
          samples[mode].push_back(MillisecondsFor(ranks, env));
        }
      }
      rows.push_back({.what = build.name() + ": a communicator of " + std::to_string(ranks),
                      .baseline_name = "COMPARE=off",
                      .unit = "ms",
                      .measured = Median(samples["stop"]),
                      .baseline = Median(samples["off"]),
                      .max_excess = most});
    }
  }
  return rows;
}

}  // namespace bench
