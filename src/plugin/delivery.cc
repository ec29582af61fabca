#include "plugin/delivery.h"

#include <cinttypes>
#include <cstdio>
#include <utility>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "compare/releases.h"
#include "host/conf_files.h"
#include "load/decision.h"
#include "plugin/environ_export.h"
#include "plugin/table.h"
#include "record/compose.h"

namespace env_vault {
namespace {

constexpr size_t kLongestEnding = 64;

// The library has put its conf files into the environment already. They are needed again only for
// what the environment has hidden: a node's facts, and the values under those of a hand-over.
Job DescribeOwnJob(const Caller& caller) {
  Job job{CopyProcessEnvironment(), caller.Host()};
  job.process = job.environment;
  if (job.process.contains(kFactsName) || job.process.contains(kNoteName))
    job.conf_files = ReadConfFiles(job.process, job.library).contents;
  return job;
}

std::string DescribeSnapshot(const LoadResult& load, size_t names) {
  const std::string paths = Printable(FormatSecretPaths(load.snapshot->Paths()), 700);
  const std::optional<Duration> age = load.snapshot->cache_age;
  return Concat("loaded ", names, " entries from ", paths,
                age ? Concat(" (from the ", load.was_kept ? "hand-over" : "node cache", ", ",
                             FormatDuration(*age), " old)")
                    : "",
                load.snapshot->IsMirrored() && !age ? " (from the mirror)" : "");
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

Status Apply(const LoadResult& load, const Decision& decision, Delivery& delivery) {
  Result<Arena> table = Table::Build(decision);
  if (!table.ok()) return table.error();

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

  ExportToEnviron(changes);  // Nothing after this can fail.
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
Result<Decision> ChainAndApply(const LoadResult& load, Variables& variables, const Caller& caller,
                               Delivery& delivery) {
  if (load.settings.Chains()) {
    Status started = StartNext(load.settings.next_plugin, caller, delivery.next, delivery.result);
    if (!started.ok() && load.snapshot.ok()) return started.error();
    if (!started.ok()) delivery.log.Warn(("also found that " + started.error().message).c_str());
    // What it has written is there for getenv, but is not the user's own.
    variables.present = CopyProcessEnvironment();
  }
  Result<Decision> decision = Decide(load, variables, Deliverer::kPlugin, delivery.next.get_env);
  const Status applied = decision.ok() ? Apply(load, *decision, delivery) : Ok();
  if (!applied.ok()) return applied.error();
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
  bool required = true;  // Until the settings are known to say otherwise.
  try {
    WithdrawExports();
    // NCCL_DEBUG may have been among them.
    const Log& log = delivery.log = Log(caller.logger, caller.library);
    caller.logger = log.LoggerForNext();
    Job job = DescribeOwnJob(caller);
    const LoadResult load = Load(job);
    required = load.settings.required;
    delivery.compare = load.settings.compare;
    if (const std::string why = WhyLeftAlone(job.library, delivery.compare); !why.empty())
      log.Inform(("does not compare the ranks: " + why).c_str());
    // Only the host's thread may call its logger, so these lines have waited.
    for (const std::string& line : load.progress.details) log.Inform(line.c_str());
    for (const std::string& line : load.progress.warnings) log.Warn(line.c_str());
    // The host's other threads may have changed the environment during the load.
    job.process = job.environment = CopyProcessEnvironment();
    Variables variables = Variables::Of(job, load.settings.hand_over);
    const Result<Decision> applied = ChainAndApply(load, variables, caller, delivery);
    if (!applied.ok()) {
      std::string line = load.Failure(applied.error()).message;
      line.reserve(line.size() + kLongestEnding);  // Once Fail has decided, nothing may throw.
      line += Fail(required, IsOutage(applied.error().kind) ? ncclSystemError : ncclInvalidUsage,
                   delivery);
      log.Warn(line.c_str());
    }
    WriteRecord({system_clock.Monotonic() - began, job.library, load, applied,
                 delivery.result != ncclSuccess, variables},
                delivery);
  } catch (const std::exception& exception) {
    char line[256];
    snprintf(line, sizeof(line), "could not read the secret: %s%s", DescribeException(exception),
             Fail(required, ncclInvalidUsage, delivery));
    delivery.log.Warn(line);
  }
  return delivery;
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
  // A folder that hangs must not hold up every communicator.
  std::optional<RecordSink>& sink = delivery.records;
  if (sink && !sink->Append(CommunicatorRecord(sink->launch(), seen), delivery.log)) sink.reset();
}

}  // namespace env_vault
