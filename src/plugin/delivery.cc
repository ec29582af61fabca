#include "plugin/delivery.h"

#include <cinttypes>
#include <cstdio>
#include <utility>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "compare/releases.h"
#include "compare/ten_minute_rule.h"
#include "job/conf_files.h"
#include "job/record/compose.h"
#include "plugin/environ_export.h"
#include "plugin/fallback_in_environ.h"
#include "plugin/table.h"

namespace env_vault {
namespace {

constexpr size_t kLongestEnding = 64;
constexpr int64_t kMostRecordedCommunicators = 32;

// The library has put its conf files into the environment already. They are needed again only for
// what the environment does not show: a node's facts, the values under those of a hand-over, and
// which lines are the fallback.
ConfFiles ConfFilesOf(const Job& job) {
  const bool are_needed = job.process.contains(kFactsName) || job.process.contains(kNoteName) ||
                          job.process.contains(kFallbackName);
  return are_needed ? ReadConfFiles(job.process, job.library) : ConfFiles();
}

Environment EnvironWithout(const Environment& fallback) {
  Environment variables = CopyProcessEnvironment();
  std::erase_if(variables,
                [&](auto& one) { return FindVariable(fallback, one.first) == one.second; });
  return variables;
}

// Changes the environment. If that concerns the library's log, it restarts that, and gives true.
bool Export(const std::vector<const Answer*>& changes, const Environment& fallback,
            const Caller& caller) {
  // A restart empties NCCL_DEBUG_FILE, so a value that stays the same is no reason for one.
  Environment before;
  for (const Parameter& parameter : Parameters()) {
    if (parameter.reader != Reader::kNcclEarly) continue;
    const std::string name(parameter.name);
    before[name] = ProcessVariable(name.c_str());
  }
  ExportToEnviron(changes, fallback);
  const auto is_changed = [](auto& one) {
    return one.second != ProcessVariable(one.first.c_str());
  };
  return std::ranges::any_of(before, is_changed) && RestartLogOfLibraryAt(caller.code);
}

std::string DescribeSnapshot(const LoadResult& load, size_t names) {
  const std::string paths = Printable(FormatSecretPaths(load.snapshot->Paths()), 700);
  const std::optional<Duration> age = load.snapshot->cache_age;
  return Concat("loaded ", names, " entries from ", paths,
                age ? Concat(" (from the ", load.was_kept ? "hand-over" : "node cache", ", ",
                             FormatDuration(*age), " old)")
                    : "",
                !load.UsesVault() && !age ? " (from the mirror)" : "");
}

FromSecret ForComparison(const LoadResult& load, const Decision& decision) {
  FromSecret secret{load.snapshot->Paths()};
  for (const Answer& answer : decision.answers) {
    const Parameter* parameter = FindParameter(answer.name);
    if (parameter != nullptr && parameter->is_compared && answer.value &&
        answer.decider != Decider::kEnvironment)
      secret.compared[answer.name] = {Fingerprint(*answer.value), answer.Sources().front()};
  }
  return secret;
}

Status Apply(const LoadResult& load, const Decision& decision, const Environment& fallback,
             const Caller& caller, Delivery& delivery) {
  Result<Arena> table = Table::Build(decision);
  RETURN_IF_ERROR(table);

  std::vector<const Answer*> changes;
  std::vector<std::string_view> conditional, locks, yielded, exported;
  for (const Answer& answer : decision.answers) {
    if (answer.NeedsExport() && answer.present != answer.value) changes.push_back(&answer);
    if (answer.entry == nullptr) continue;
    if (answer.entry->name != answer.name) conditional.push_back(answer.entry->name);
    if (answer.Yields()) yielded.push_back(answer.name);
    if (answer.NeedsExport()) exported.push_back(answer.name);
    if (answer.route == Route::kTable && (!answer.is_read_already || answer.IsLate()))
      delivery.watched_names.push_back(answer.name);
  }
  locks.reserve(decision.locks.all().size());
  for (const Lock& lock : decision.locks.all()) locks.push_back(lock.pattern);
  const std::string loaded = DescribeSnapshot(load, decision.CountEntries());
  const std::string facts = "goes by the facts: " + DescribeFacts(decision.facts);
  FromSecret from_secret = ForComparison(load, decision);

  // Nothing after this can fail.
  if (Export(changes, fallback, caller)) delivery.log.TakeLevelAnew();
  delivery.table.emplace(std::move(*table));
  delivery.from_secret = std::move(from_secret);
  const Log& log = delivery.log;
  log.Inform(loaded.c_str());
  if (!decision.facts.empty()) log.Inform(facts.c_str());
  log.InformOfNames("chose for this node", conditional);
  log.InformOfNames("locks", locks);
  log.InformOfNames("yields to the environment for", yielded);
  log.InformOfNames("exports", exported);
  for (const std::string& warning : decision.warnings) log.Warn(warning.c_str());
  return Ok();
}

// The next plugin starts whether or not the secret was read.
Result<Decision> ChainAndApply(const LoadResult& load, Variables& variables,
                               const Environment& fallback, const Caller& caller,
                               Delivery& delivery) {
  if (load.settings.Chains()) {
    Status started = StartNext(load.settings.next_plugin, caller, delivery.next, delivery.result);
    if (!started.ok() && load.snapshot.ok()) return started.error();
    if (!started.ok()) delivery.log.Warn(("also found that " + started.error().message).c_str());
    // What it has written is there for getenv, but is not the user's own.
    variables.present = EnvironWithout(fallback);
  }
  Result<Decision> decision =
      DecideForRank(load, variables, caller.AsJobLibrary(), delivery.next.get_env);
  RETURN_IF_ERROR(decision.ok() ? Apply(load, *decision, fallback, caller, delivery) : Ok());
  return decision;
}

// Nothing that goes wrong here changes what the job gets.
void WriteRecord(InitOutcome outcome, Delivery& delivery) noexcept try {
  const Settings& settings = outcome.load.settings;
  RecordDestination destination =
      RecordDestination::Of(settings, settings.hand_over.note.has_value());
  if (destination.kind == RecordDestination::kNowhere) return;
  const Environment next = AskForParameters(delivery.next);
  if (delivery.next.get_env != nullptr) outcome.next = &next;
  static constinit bool has_recorded = false;  // The LifeCycleTurn protects it.
  outcome.is_again = std::exchange(has_recorded, true);
  RecordSink sink(std::move(destination), settings);
  if (sink.Append(InitRecord(outcome), delivery.log)) delivery.records = std::move(sink);
} catch (const std::exception&) {
  delivery.log.Warn("cannot write its record (out of memory)");
}

// Fails init if it must, and gives the end of the warning.
const char* Fail(bool required, ncclResult_t code, const char* fallback_ending,
                 Delivery& delivery) {
  if (delivery.result != ncclSuccess) return ", failing as the next plugin did";
  if (required) delivery.result = code;
  if (required) return ", failing because NCCL_ENV_VAULT_REQUIRED is on";
  if (*fallback_ending != '\0') return fallback_ending;
  return delivery.next.get_env != nullptr ? ", using NCCL_ENV_VAULT_NEXT" : ", using getenv()";
}

}  // namespace

Delivery Deliver(Caller caller) noexcept {
  const SignalsHeld while_allocating;
  const Duration began = system_clock.Monotonic();
  Delivery delivery{Log(caller.logger, caller.library)};
  bool required = true;  // Until the settings are known to say otherwise.
  std::string fallback_ending;
  try {
    WithdrawExports();
    // NCCL_DEBUG may have been among them.
    const Log& log = delivery.log = Log(caller.logger, caller.library);
    caller.logger = log.LoggerForNext();
    Job job{CopyProcessEnvironment(), caller.AsJobLibrary()};
    job.process = job.environment;
    const ConfFiles files = ConfFilesOf(job);
    job.conf_files = files.contents;
    const Environment fallback = FallbackInEnviron(files);
    if (const std::string_view pins = TextOf(fallback, kFallbackName); !pins.empty())
      fallback_ending =
          ", using the fallback of " + Printable(HoldsCredential(pins) ? kMasked : pins);
    const LoadResult load = Load(job);
    required = load.settings.required;
    delivery.compare = load.settings.compare;
    if (const std::string why = WhyLeftAlone(job.library, delivery.compare); !why.empty())
      log.Inform(("does not compare the ranks: " + why).c_str());
    // Only the host's thread may call its logger, so these lines have waited.
    for (const std::string& line : load.progress.details) log.Inform(line.c_str());
    for (const std::string& line : load.progress.warnings) log.Warn(line.c_str());
    // The host's other threads may have changed the environment during the load.
    job.process = job.environment = EnvironWithout(fallback);
    Variables variables = VariablesOf(job, load.settings.hand_over, load.snapshot);
    const Result<Decision> applied = ChainAndApply(load, variables, fallback, caller, delivery);
    if (!applied.ok()) {
      for (Environment* stays : {&variables.own, &variables.present})
        stays->insert(fallback.begin(), fallback.end());
      std::string line = load.Failure(applied.error()).message;
      // Once Fail has decided, nothing may throw.
      line.reserve(line.size() + kLongestEnding + fallback_ending.size());
      line += Fail(required, IsOutage(applied.error().kind) ? ncclSystemError : ncclInvalidUsage,
                   fallback_ending.c_str(), delivery);
      log.Warn(line.c_str());
    }
    WriteRecord({system_clock.Monotonic() - began, job.library, load, applied,
                 delivery.result != ncclSuccess, variables},
                delivery);
  } catch (const std::exception& exception) {
    char line[256];
    snprintf(line, sizeof(line), "could not read the secret: %s%s", DescribeException(exception),
             Fail(required, ncclInvalidUsage, fallback_ending.c_str(), delivery));
    delivery.log.Warn(line);
  }
  return delivery;
}

void DropFallbackAgain(const Caller& caller) noexcept try {
  if (getenv(kFallbackName) == nullptr) return;
  const SignalsHeld while_allocating;
  Export({}, FallbackInEnviron(ReadConfFiles(CopyProcessEnvironment(), caller.AsJobLibrary())),
         caller);
} catch (const std::exception&) {  // Only the names that the secret lacks are left over.
}

void ReportCommunicator(const NewCommunicator& communicator, const Judgement& judgement,
                        Delivery& delivery) {
  if (judgement.is_logged) delivery.log.Warn(judgement.message.c_str());
  char id[sizeof("0x") + 16];  // As NCCL's log has it.
  snprintf(id, sizeof(id), "0x%" PRIx64, communicator.id);
  const Record::Communicator seen{id, communicator.rank, communicator.ranks,
                                  std::string(judgement.verdict), judgement.reason};
  const std::string line =
      Concat("compared the ranks of communicator ", seen.id, ": ", seen.verdict,
             seen.reason.empty() ? "" : Concat(" (", seen.reason, ")"));
  delivery.log.Inform(line.c_str());
  // A job may make communicators without end.
  int64_t& count = judgement.verdict == kDiffer ? delivery.differing : delivery.communicators;
  if (++count > kMostRecordedCommunicators) return;
  // A folder that hangs must not hold up every communicator.
  std::optional<RecordSink>& sink = delivery.records;
  if (sink && !sink->Append(CommunicatorRecord(sink->scheduling(), seen), delivery.log))
    sink.reset();
}

}  // namespace env_vault
