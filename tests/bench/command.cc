// Measures `nccl-vault check` and `lint`.

#include "bench/race.h"
#include "bench/suites.h"
#include "support/plugin_run.h"

namespace bench {
namespace {

constexpr int kLayers = 8;
constexpr int kCommandRuns = 9;

// Every name is unknown, and as long as `name_bytes`.
Row MeasureCheck(size_t name_bytes) {
  const test_support::RealVault& vault = SharedVault();
  std::string paths;
  for (int layer = 0; layer < kLayers; ++layer) {
    Env entries;
    for (size_t entry = 0; entry < kMaxEntries; ++entry) {
      std::string name = "NCCL_IB_" + std::to_string(layer * kMaxEntries + entry);
      name.resize(name_bytes, 'X');
      entries[name] = std::string(4089 - name_bytes, 'v');
    }
    const std::string path = "secret/layer-" + std::to_string(layer);
    vault.PutRaw(path, ToJson(entries));
    paths += (layer == 0 ? "" : ",") + path;
  }
  const Env env = test_support::With(vault.ClientEnv(vault.root_token()),
                                     {{"NCCL_ENV_VAULT_PATH", paths},
                                      {"NCCL_ENV_PLUGIN", test_support::kPlugin},
                                      {"NCCL_CONF_FILE", "/dev/null"}});
  const Medians medians =
      Race({CommandContender("show", {kNcclVault, "show"}, env, "NCCL_IB_2047"),
            CommandContender("check", {kNcclVault, "check"}, env, "finding  NCCL_IB_2047")},
           kCommandRuns);
  return {.what = "check at all the limits, names of " + std::to_string(name_bytes) + " bytes",
          .baseline_name = "show",
          .unit = "ms",
          .measured = medians.at("check").total_ms,
          .baseline = medians.at("show").total_ms,
          .max_ratio = 3};
}

// Each entry has a grammar to meet, and a pattern that another might tie with.
Row MeasureLint() {
  const test_support::TempDir folder;
  const auto lint = [&](size_t count) {
    std::string text;
    for (size_t entry = 0; entry < count; ++entry) {
      text += "[host:rack" + std::to_string(entry) + "-*]\nNCCL_IB_HCA=";
      text += std::string(1000, 'm') + "_" + std::to_string(entry) + "\n";
    }
    const std::string name = "lint, " + std::to_string(count) + " entries";
    return CommandContender(name, {kNcclVault, "lint", "--json", folder.Write(name, text)}, {},
                            "true");
  };
  const Medians medians = Race({lint(25), lint(250)}, kCommandRuns);
  return {.what = "lint, 250 long entries",
          .baseline_name = "25",
          .unit = "ms",
          .measured = medians.at("lint, 250 entries").total_ms,
          .baseline = medians.at("lint, 25 entries").total_ms,
          .max_ratio = 12};
}

}  // namespace

Rows MeasureCommand(const Options& /*options*/) {
  return {MeasureCheck(20), MeasureCheck(255), MeasureLint()};
}

}  // namespace bench
