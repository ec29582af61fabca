#include "plugin/delivery.h"

#include <cstdio>
#include <map>

#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "load/load.h"
#include "plugin/environ_export.h"
#include "plugin/record.h"
#include "plugin/table.h"

namespace env_vault {
namespace {

constexpr size_t kLongestEnding = 64;

std::string VersionOf(const Caller& caller) {
  return Concat(caller.major, ".", caller.minor, ".", caller.patch);
}

std::string DescribeSnapshot(const Snapshot& snapshot, size_t names) {
  const std::string paths = Printable(FormatSecretPaths(snapshot.Paths()), 700);
  const std::optional<Duration> age = snapshot.cache_age;
  return Concat("loaded ", names, " entries from ", paths,
                age ? Concat(" (from the node cache, ", FormatDuration(*age), " old)") : "");
}

std::set<std::string> NamesSetSince(const Environment& before) {
  std::set<std::string> names;
  for (const auto& [name, value] : CopyProcessEnvironment()) {
    if (FindVariable(before, name) != value) names.insert(name);
  }
  return names;
}

Status Apply(const Snapshot& snapshot, const Resolution& resolution, Delivery& delivery) {
  Result<Arena> table = Table::Build(resolution);
  if (!table.ok()) return table.error();

  std::map<Conflict, std::vector<std::string_view>> by_conflict;
  std::map<Export, std::vector<std::string_view>> by_export;
  std::vector<const Answer*> exported;
  std::vector<std::string_view> conditional;
  for (const Answer& answer : resolution.answers) {
    by_conflict[answer.conflict].push_back(answer.name);
    if (answer.by_plugin == Export::kYes) exported.push_back(&answer);
    if (answer.entry == nullptr) continue;
    by_export[answer.by_plugin].push_back(answer.name);
    const bool was_read_already = ReadsBeforePlugins(answer.reader) && answer.reaches_reader;
    if (answer.by_plugin != Export::kYes && !was_read_already)
      delivery.watched_names.push_back(answer.name);
    if (answer.entry->name != answer.name) conditional.push_back(answer.entry->name);
  }
  std::vector<std::string_view> locks;
  locks.reserve(resolution.locks.size());
  for (const Lock& lock : resolution.locks) locks.push_back(lock.pattern);
  const std::string loaded = DescribeSnapshot(snapshot, resolution.CountEntries());
  const std::string facts = "goes by the facts: " + DescribeFacts(resolution.facts);
  const std::string overruled =
      WarnOfLocks(resolution.answers, [](auto& one) { return one.conflict != Conflict::kTooLate; });
  const std::pair<const char*, const std::vector<std::string_view>&> lists[] = {
      {"chose for this node", conditional},
      {"locks", locks},
      {"overrides the environment for", by_conflict[Conflict::kSecretWins]},
      {"yields to the environment for", by_conflict[Conflict::kEnvironmentWins]},
      {"comes too late for", by_conflict[Conflict::kTooLate]},
      {"exports", by_export[Export::kYes]},
      {"never exports what is no variable name", by_export[Export::kBadName]}};

  ExportToEnviron(exported);  // Nothing after this can fail.
  delivery.table.emplace(std::move(*table));
  delivery.log.Inform(loaded.c_str());
  if (!resolution.facts.empty()) delivery.log.Inform(facts.c_str());
  for (const auto& [heading, names] : lists) delivery.log.InformOfNames(heading, names);
  for (const std::string& warning : resolution.warnings) delivery.log.Warn(warning.c_str());
  if (!overruled.empty()) delivery.log.Warn(overruled.c_str());
  return Ok();
}

// The next plugin starts whether or not the secret was read.
Result<Resolution> ChainAndApply(const LoadResult& load, const Environment& environment,
                                 const Caller& caller, Delivery& delivery) {
  Node node{load.facts, caller.library, VersionOf(caller)};
  if (load.settings.Chains()) {
    Status started = StartNext(load.settings.next_plugin, caller, delivery.next, delivery.result);
    if (!started.ok() && load.snapshot.ok()) return started.error();
    if (!started.ok()) delivery.log.Warn(("also found that " + started.error().message).c_str());
    node.set_by_next = NamesSetSince(environment);
  }
  if (!load.snapshot.ok()) return load.snapshot.error();
  Result<Resolution> resolution = Resolve(*load.snapshot, load.settings, environment, node);
  const Status applied = resolution.ok() ? Apply(*load.snapshot, *resolution, delivery) : Ok();
  if (!applied.ok()) return applied.error();
  return resolution;
}

// Nothing that goes wrong here changes what the job gets.
void Record(const LoadResult& load, const Result<Resolution>& applied,
            const Environment& environment, const Caller& caller, Duration took,
            Delivery& delivery) noexcept try {
  const Environment next = AskForParameters(delivery.next);
  RecordSink sink(load.settings);
  const InitReport report{
      .took = took,
      .library = (caller.library == Library::kRccl ? "rccl " : "nccl ") + VersionOf(caller),
      .load = load,
      .applied = applied,
      .failed = delivery.result != ncclSuccess,
      .environment = environment,
      .next = delivery.next.get_env == nullptr ? nullptr : &next};
  if (sink.Append(InitRecord(report), delivery.log)) delivery.records = std::move(sink);
} catch (const std::exception&) {
  delivery.log.Warn("cannot write its record (out of memory)");
}

// Fails init if it must, and gives the end of the warning.
const char* Fail(bool required, ncclResult_t code, Delivery& delivery) {
  if (delivery.result != ncclSuccess) return ", failing as the next plugin did";
  if (required) delivery.result = code;
  if (required) return ", failing because NCCL_ENV_VAULT_REQUIRED is on";
  return delivery.next.get_env != nullptr ? ", using NCCL_ENV_VAULT_NEXT" : ", using getenv()";
}

}  // namespace

Delivery Deliver(Caller caller) noexcept {
  const SignalsHeld while_allocating;
  const Duration began = system_clock.Monotonic();
  Delivery delivery{Log(caller.logger, caller.library)};
  bool required = true;  // It stays so until the settings are known to say otherwise.
  try {
    WithdrawExports();
    // NCCL_DEBUG may have been among them.
    const Log& log = delivery.log = Log(caller.logger, caller.library);
    caller.logger = log.LoggerForNext();
    const LoadResult load = Load(CopyProcessEnvironment());
    required = load.settings.required;
    // Only the host's thread may call its logger, so these lines have waited.
    for (const std::string& line : load.progress.details) log.Inform(line.c_str());
    for (const std::string& line : load.progress.warnings) log.Warn(line.c_str());
    // The host's other threads may have changed the environment during the load.
    const Environment environment = CopyProcessEnvironment();
    const Result<Resolution> applied = ChainAndApply(load, environment, caller, delivery);
    if (!applied.ok()) {
      std::string line = load.Failure(applied.error()).message;
      line.reserve(line.size() + kLongestEnding);  // Once Fail has decided, nothing may throw.
      line += Fail(required, IsOutage(applied.error().kind) ? ncclSystemError : ncclInvalidUsage,
                   delivery);
      log.Warn(line.c_str());
    }
    if (!load.settings.report.empty())
      Record(load, applied, environment, caller, system_clock.Monotonic() - began, delivery);
  } catch (const std::exception& exception) {
    char line[256];
    snprintf(line, sizeof(line), "could not read the secret: %s%s", DescribeException(exception),
             Fail(required, ncclInvalidUsage, delivery));
    delivery.log.Warn(line);
  }
  return delivery;
}

}  // namespace env_vault
