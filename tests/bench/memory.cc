#include "bench/suites.h"
#include "bench/workload.h"
#include "mock-vault/server.h"

namespace bench {
namespace {

Row MeasureTable(const Build& build, size_t count, size_t value_size) {
  const Env entries = Entries(count, value_size);
  size_t payload = 0;
  for (const auto& [name, value] : entries) payload += name.size() + value.size();

  mock_vault::Server vault;
  vault.PutRaw("secret/nccl", ToJson(entries));
  return {.what = build.name() + ": table, " + std::to_string(count) + " values of " +
                  std::to_string(value_size) + " bytes",
          .baseline_name = "payload",
          .unit = "KiB",
          .measured = RunForFigure({kBenchHost, "memory", build.path, entries.begin()->first},
                                   SettingsFor(vault)),
          .baseline = static_cast<double>(payload) / 1024,
          .max_excess = 16};
}

}  // namespace

Rows MeasureMemory(const Options& options) {
  Rows rows;
  for (const Build& build : options.builds) {
    rows.insert(rows.end(), {MeasureTable(build, 32, 8), MeasureTable(build, 256, 8),
                             MeasureTable(build, 256, 4000)});
  }
  return rows;
}

}  // namespace bench
