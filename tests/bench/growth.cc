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
  return {};
}

}  // namespace bench
