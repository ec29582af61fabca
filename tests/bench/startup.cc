#include "bench/alternatives.h"
#include "bench/chart.h"
#include "bench/floor.h"
#include "bench/suites.h"
#include "mirror/mirror_writer.h"

namespace bench {
namespace {

constexpr char kBareCurl[] = "bare libcurl plugin";

std::string ColdName(const Build& build) { return build.name() + " plugin"; }
std::string CachedName(const Build& build) { return ColdName(build) + ", warm cache"; }
std::string HandedName(const Build& build) { return ColdName(build) + ", after a hand-over"; }
std::string RecordingName(const Build& build) { return ColdName(build) + ", with a record"; }

std::string MirroredName(const Build& build, int versions) {
  return ColdName(build) + ", from a mirror of " + std::to_string(versions);
}

// The ordinary build spends more than the packaged one's targets on loading the system's libcurl.
Row BesideBareCurl(const std::string& contender, const Medians& medians,
                   std::optional<double> max_ratio) {
  return {.what = contender + ": dlopen and init",
          .baseline_name = kBareCurl,
          .unit = "ms",
          .measured = medians.at(contender).load_ms,
          .baseline = medians.at(kBareCurl).load_ms,
          .max_ratio = max_ratio};
}

// Gives the settings that read a new mirror, all of whose versions have `entries`.
Env FillMirror(const std::string& folder, int versions, const Env& entries) {
  env_vault::Layer layer;
  layer.mount = "secret";
  layer.name = "secret/nccl";
  for (const auto& [name, value] : entries)
    RequireRightValues(layer.payload.Add(name, value).ok(), name);
  for (int added = 0; added < versions;) {
    // One call has only so much time.
    std::vector<env_vault::Layer> layers(std::min(versions, 100), layer);
    for (env_vault::Layer& one : layers) one.path.version = ++added;
    auto writer = env_vault::MirrorWriter::Open(folder);
    RequireRightValues(writer.ok() && writer->Add(layers, {}).ok(), folder);
  }
  return {{"NCCL_ENV_VAULT_MIRROR", folder}};
}

// The job has a credential, so that a read of Vault would succeed and be counted.
Row RequestsWithAMirror(const Build& build, const Env& settings) {
  const test_support::TempDir folder;
  const size_t before = SharedVault().AuditedRequests().size();
  for (const Env& env : {settings, AfterHandOver(settings, folder)})
    PluginContender("a rank", build.path, env, Entries(32)).run();
  return {.what = build.name() + ": a launcher and ranks, from a mirror",
          .baseline_name = "nodes",
          .unit = "requests",
          .measured = static_cast<double>(SharedVault().AuditedRequests().size() - before),
          .baseline = 1,
          .max_ratio = 0};
}

Row RequestsOfANode(const Build& build, const Env& settings) {
  constexpr int kRanksStarted = 8;
  const test_support::TempDir folder;  // In a used one, the launcher would share an earlier read.
  const size_t before = SharedVault().AuditedRequests().size();
  const Env handed = AfterHandOver(settings, folder);
  for (int rank = 0; rank < kRanksStarted; ++rank)
    PluginContender("a rank", build.path, handed, Entries(32)).run();
  return {.what = build.name() + ": a launcher and 8 ranks",
          .baseline_name = "nodes",
          .unit = "requests",
          .measured = static_cast<double>(SharedVault().AuditedRequests().size() - before),
          .baseline = 1,
          .max_ratio = 1};
}

Row BesideUncached(const Build& build, const Medians& medians) {
  return {.what = build.name() + ": init from a warm cache",
          .baseline_name = "uncached init",
          .unit = "ms",
          .measured = medians.at(CachedName(build)).init_ms,
          .baseline = medians.at(ColdName(build)).init_ms,
          .max_ratio = build.packaged ? std::nullopt : std::optional(0.5)};
}

Row BesideUnrecorded(const Build& build, const Medians& medians) {
  return {.what = build.name() + ": dlopen and init with a record",
          .baseline_name = "without",
          .unit = "ms",
          .measured = medians.at(RecordingName(build)).load_ms,
          .baseline = medians.at(ColdName(build)).load_ms,
          .max_ratio = 1.1};
}

Row BesideAlternative(const std::string& contender, const Medians& medians,
                      const std::string& alternative, double min_speedup) {
  return {.what = contender + ": start to values",
          .baseline_name = alternative,
          .unit = "ms",
          .measured = medians.at(contender).total_ms,
          .baseline = medians.at(alternative).total_ms,
          .min_speedup = min_speedup};
}

}  // namespace

Rows MeasureStartup(const Options& options) {
  const test_support::RealVault& vault = SharedVault();
  const Env entries = Entries(32);
  vault.PutRaw("secret/nccl", ToJson(entries));
  // Vault Agent looks its token up before it uses it.
  const std::string token =
      vault.CreateToken({.readable = {"secret/data/nccl", "auth/token/lookup-self"}});
  const Env client = vault.ClientEnv(token);
  const Env settings = SettingsFor(vault, "nccl");

  const test_support::TempDir folder;
  const std::vector<std::pair<Contender, double>> alternatives = {
      {VaultAgent(client, entries, folder), 13},
      {VaultKvGet(client, entries), 12},
      {CurlAndJq(client, entries, folder), 2.5}};
  const Contender floor = HandshakeAndRequest(vault, token, entries);

  std::vector<Contender> contenders;
  contenders.reserve(alternatives.size());
  for (const auto& [contender, min_speedup] : alternatives) contenders.push_back(contender);
  contenders.push_back(PluginContender(kBareCurl, kCurlPlugin, settings, entries));
  std::vector<Bar> bars = {{floor.name}};
  for (const Contender& contender : contenders) bars.push_back({contender.name});

  // The first warm-up round fills the cache, and the entry outlasts the run.
  const test_support::TempDir cache;
  const Env cached = test_support::With(
      settings, {{"NCCL_ENV_VAULT_CACHE_DIR", cache.path()}, {"NCCL_ENV_VAULT_CACHE_TTL", "24h"}});
  const Env recording =
      test_support::With(settings, {{"NCCL_ENV_VAULT_REPORT", folder.Path("records")}});
  const Env handed = AfterHandOver(settings, folder);
  std::map<int, Env> mirrors;
  for (const int versions : {10, 10'000})
    mirrors[versions] = FillMirror(folder.Path(std::to_string(versions)), versions, entries);
  for (const Build& build : options.builds) {
    for (const auto& [versions, env] : mirrors)
      contenders.push_back(
          PluginContender(MirroredName(build, versions), build.path, env, entries));
    contenders.push_back(PluginContender(HandedName(build), build.path, handed, entries));
    contenders.push_back(PluginContender(RecordingName(build), build.path, recording, entries));
    contenders.push_back(PluginContender(ColdName(build), build.path, settings, entries));
    contenders.push_back(PluginContender(CachedName(build), build.path, cached, entries));
    bars.push_back({.label = ColdName(build), .highlighted = true});
  }
  contenders.push_back(floor);
  contenders.push_back(RequestAlone(vault, token, entries));

  const Medians medians = Race(contenders, options.runs);
  for (Bar& bar : bars) bar.milliseconds = medians.at(bar.label).total_ms;
  if (!options.chart.empty()) WriteChart(options.chart, bars);

  Rows rows;
  for (const Build& build : options.builds) {
    const auto if_packaged = [&](double ratio) {
      return build.packaged ? std::optional(ratio) : std::nullopt;
    };
    rows.push_back(BesideBareCurl(ColdName(build), medians, build.packaged ? 0.7 : 1.15));
    rows.push_back(BesideBareCurl(HandedName(build), medians, if_packaged(0.25)));
    for (const auto& [versions, env] : mirrors)
      rows.push_back(BesideBareCurl(MirroredName(build, versions), medians, if_packaged(0.25)));
    rows.push_back(RequestsWithAMirror(build, test_support::With(settings, mirrors.at(10))));
    rows.push_back(RequestsOfANode(build, settings));
    rows.push_back(BesideUncached(build, medians));
    rows.push_back(BesideUnrecorded(build, medians));
    if (!build.packaged) continue;
    for (const auto& [contender, min_speedup] : alternatives) {
      rows.push_back(BesideAlternative(ColdName(build), medians, contender.name, min_speedup));
    }
  }
  return rows;
}

}  // namespace bench
