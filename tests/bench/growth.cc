#include "bench/race.h"
#include "bench/suites.h"

namespace bench {
namespace {

// As many entries as are allowed, with the longest values that the payload's limit has room for.
Env EntriesAtTheLimits() {
  constexpr size_t kMaxPayloadBytes = 1 << 20;
  const size_t room = kMaxPayloadBytes - ToJson(Entries(kMaxEntries, 0)).size();
  return Entries(kMaxEntries, room / kMaxEntries);
}

// Forty names have a plain entry and five with conditions, of which one applies.
Env EntriesWithConditions(const Env& plain) {
  Env entries;
  for (const auto& [name, value] : plain) {
    entries[name + "@arch:?*@nccl:2.28+"] = value;
    for (const char* suffix :
         {"", "@host:elsewhere017", "@gpu:*H100*@tag:canary", "@tag:roce", "@nccl:2.27"}) {
      entries[name + suffix] = "other";
    }
  }
  return entries;
}

Row MeasureConditions(const Build& build, int runs) {
  const test_support::RealVault& vault = SharedVault();
  const Env plain = Entries(240);
  const Env chosen = Entries(40);
  vault.PutRaw("secret/plain", ToJson(plain));
  vault.PutRaw("secret/fleet", ToJson(EntriesWithConditions(chosen)));
  const std::string baseline = build.name() + ": 240 plain entries";
  const std::string what = build.name() + ": 240 entries, 200 with conditions";
  const Medians medians =
      Race({PluginContender(baseline, build.path, SettingsFor(vault, "plain"), plain),
            PluginContender(what, build.path, SettingsFor(vault, "fleet"), chosen)},
           runs);
  return {.what = what,
          .baseline_name = "240 plain",
          .unit = "ms",
          .measured = medians.at(what).load_ms,
          .baseline = medians.at(baseline).load_ms,
          .max_ratio = 1.1};
}

}  // namespace

Rows MeasureGrowth(const Options& options) {
  const test_support::RealVault& vault = SharedVault();
  std::vector<Contender> contenders;
  for (const Build& build : options.builds) {
    for (const Env& entries :
         {Entries(kUsualEntries), Entries(10 * kUsualEntries), EntriesAtTheLimits()}) {
      const std::string count = std::to_string(entries.size());
      const std::string json = ToJson(entries);
      vault.PutRaw("secret/entries-" + count, json);
      const std::string name = build.name() + ": " + count + " entries, " +
                               Figure(static_cast<double>(json.size()) / 1024, 1, " KiB");
      contenders.push_back(
          PluginContender(name, build.path, SettingsFor(vault, "entries-" + count), entries));
    }
  }
  Race(contenders, options.fewer_runs());
  Rows rows;
  for (const Build& build : options.builds) rows.push_back(MeasureConditions(build, options.runs));
  return rows;
}

}  // namespace bench
