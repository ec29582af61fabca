#include "bench/suites.h"
#include "bench/workload.h"
#include "mock-vault/server.h"

namespace bench {
namespace {

Row MeasureTable(const Options& options, size_t count, size_t value_size) {
  const Env entries = Entries(count, value_size);
  size_t payload = 0;
  for (const auto& [name, value] : entries) payload += name.size() + value.size();

  mock_vault::Server vault;
  vault.PutRaw("secret/nccl", ToJson(entries));
  return {.what = "table, " + std::to_string(count) + " values of " + std::to_string(value_size) +
                  " bytes",
          .baseline_name = "payload",
          .unit = "KiB",
          .measured = RunForFigure({kBenchHost, "memory", options.plugin, entries.begin()->first},
                                   SettingsFor(vault)),
          .baseline = static_cast<double>(payload) / 1024,
          .max_excess = 16};
}

}  // namespace

Rows MeasureMemory(const Options& options) {
  return {MeasureTable(options, 32, 8), MeasureTable(options, 256, 8),
          MeasureTable(options, 256, 4000)};
}

}  // namespace bench
