#include "job/record/compose.h"

#include <unistd.h>

#include <map>
#include <memory>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/worker.h"
#include "job/node_facts.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

constexpr size_t kMostUnlistedNames = 256;
constexpr size_t kMostShownDigits = 3;

Record StartRecord(const Scheduling& scheduling) {
  return {.time = FormatRfc3339(system_clock.Now()),
          .job = scheduling.job,
          .step = scheduling.spans_steps ? std::nullopt : scheduling.step,
          .restart = scheduling.restart,
          .requeue = scheduling.requeue,
          .mpi_job = scheduling.mpi_job,
          .host = HostName(),
          .pid = getpid(),
          .places = scheduling.places};
}

class SettingList {
 public:
  // The result is for further members.
  Given& Add(std::string_view name, Value value, std::vector<std::string> sources) {
    if (value && RanksMustAgree(name)) agreed_[name] = Masked(name, *value);
    Given given{.name = std::string(name),
                .is_secret = value && !IsPublic(name, *value),
                .source = sources.front()};
    if (value && !given.is_secret) given.value = Bounded(*value);
    sources.erase(sources.begin());
    given.overruled = std::move(sources);
    return list_.emplace_back(std::move(given));
  }

  // Notes that getenv gave something else for the entry that was added last.
  void AddGetenv(std::string_view name, Value value) {
    if (RanksMustAgree(name)) agreed_by_getenv_[name] = value ? Masked(name, *value) : value;
    std::optional<std::string>& seen = list_.back().by_getenv.emplace();
    if (value) seen = Bounded(Masked(name, *value));
  }

  std::string Digest() const {
    WipedText all;
    for (const auto& [name, value] : agreed_)
      all.Append(name).Append('=').Append(value).Append('\0');
    for (const auto& [name, value] : agreed_by_getenv_)
      all.Append("getenv ")
          .Append(name)
          .Append(value ? "=" : "")
          .Append(value.value_or(""))
          .Append('\0');
    return Fingerprint(all.view());
  }

  std::vector<Given> Take() { return std::move(list_); }

 private:
  static std::string_view Masked(std::string_view name, std::string_view value) {
    return IsPublic(name, value) ? value : kMasked;
  }

  // Only the environment can have a longer value than a secret may.
  static std::string Bounded(std::string_view value) {
    return value.size() > kMaxValueBytes ? Printable(value, kMaxValueBytes) : std::string(value);
  }

  std::vector<Given> list_;
  std::map<std::string_view, std::string_view> agreed_;
  std::map<std::string_view, Value> agreed_by_getenv_;
};

void AddAnswer(const Answer& answer, const Environment* next, SettingList& list) {
  std::vector<std::string> sources = answer.Sources();
  const bool is_from_secret = sources.front() != kEnvironmentSource;
  // Where the environment has the secret's value, as under plain `exec`, neither overrules.
  if (is_from_secret && answer.own == answer.value) std::erase(sources, kEnvironmentSource);
  if (!is_from_secret && answer.InEffect() == answer.Offered()) sources.erase(sources.begin() + 1);
  const Value of_next = next == nullptr ? Value() : FindVariable(*next, answer.name);
  if (of_next && of_next != answer.InEffect() && of_next != answer.own &&
      !IsGuard(answer.name, *of_next))
    sources.emplace_back("next");

  Given& given = list.Add(answer.name, answer.InEffect(), std::move(sources));
  if (!is_from_secret) return;
  if (answer.entry != nullptr) given.condition = answer.entry->name.substr(answer.name.size());
  given.locked = answer.lock != nullptr;
  const bool misses_getenv =
      answer.IsLate() || (answer.route == Route::kTable && answer.present != answer.value);
  if (misses_getenv && IsKnownTuning(answer.name) && answer.name != kGuardName)
    list.AddGetenv(answer.name, answer.present);
}

// Adds the names with no row in the table that have a known reader, or that start as NCCL's do.
void AddUnlistedTuning(const Decision& decision, const Variables& variables, SettingList& list) {
  size_t count = 0;
  for (const auto& [name, value] : variables.own) {
    const bool counts = (IsKnownTuning(name) || (HasNcclPrefix(name) && !IsSettingName(name))) &&
                        FindParameter(name) == nullptr && AgreementOn(name) != Agreement::kOwn &&
                        !IsOfMpiLauncher(name);
    const auto is_its = [&name = name](const Answer& one) {
      return one.name == name && one.IsInSecret();
    };
    if (counts && count < kMostUnlistedNames && std::ranges::none_of(decision.answers, is_its)) {
      Given& given = list.Add(name, value, {std::string(kEnvironmentSource)});
      // No key is this short, and most of a newer NCCL's parameters are.
      if (value.size() <= kMostShownDigits && ParseDecimal(value)) {
        given.is_secret = false;
        given.value = value;
      }
      ++count;
    }
  }
}

SettingList ListSettings(const InitOutcome& outcome) {
  const Decision nothing;
  const Decision& decision = outcome.applied.ok() ? *outcome.applied : nothing;
  SettingList list;
  for (const Answer& answer : decision.answers) {
    if (answer.IsInSecret()) AddAnswer(answer, outcome.next, list);
  }
  for (const OutsideAnswer& other :
       AnswerOtherParameters(decision, outcome.variables, outcome.next)) {
    std::vector<std::string> sources;
    if (other.from_next) sources.emplace_back("next");
    if (!other.from_next || FindVariable(outcome.variables.own, other.name))
      sources.emplace_back(kEnvironmentSource);
    list.Add(other.name, other.value, std::move(sources));
  }
  AddUnlistedTuning(decision, outcome.variables, list);
  return list;
}

// A sick GPU's driver can hang a read, and the record must be written all the same.
std::map<std::string, std::string> HardwareOf(const Facts& given) {
  const auto facts = std::make_shared<Facts>(given);
  const auto examine = [facts] {
    for (const Fact fact : {Fact::kGpu, Fact::kProduct, Fact::kArch}) {
      if (!facts->contains(fact)) (*facts)[fact] = ReadNodeFact(fact);
    }
  };
  if (!RunOnWorker(examine, Duration::zero()).ok()) return {};
  std::map<std::string, std::string> hardware;
  for (const Fact fact : {Fact::kGpu, Fact::kProduct, Fact::kArch}) {
    for (const std::string& value : facts->at(fact))
      hardware.emplace(NameOf(fact), Printable(value));
  }
  return hardware;
}

}  // namespace

Record InitRecord(const InitOutcome& outcome) {
  const LoadResult& load = outcome.load;
  const Scheduling& scheduling = load.settings.scheduling;
  Record record = StartRecord(scheduling);
  record.parent = getppid();
  record.uid = getuid();
  record.launcher = load.settings.hand_over.node.id;
  record.is_again = outcome.is_again;
  // Nodes may spell MASTER_ADDR differently, and runs of one node each may all use the default
  // port.
  if (scheduling.port)
    record.meeting =
        Concat(scheduling.torchrun_has_one_node ? record.host : "", ":", *scheduling.port);
  record.hardware = HardwareOf(load.settings.facts);
  record.milliseconds = outcome.took / std::chrono::milliseconds(1);
  record.library =
      outcome.library.kind == Library::kUnknown ? kAnyLibrary : ToLower(outcome.library.Describe());
  SettingList settings = ListSettings(outcome);
  record.digest = settings.Digest();
  record.settings = settings.Take();
  if (!outcome.applied.ok()) {
    record.outcome = outcome.failed ? kFailed : kFellBack;
    record.error = load.Failure(outcome.applied.error()).message;
    return record;
  }
  record.error = load.snapshot->outage;
  record.outcome = load.snapshot->cache_age ? kCached : kLoaded;
  if (!record.error.empty()) record.outcome = kStale;
  for (const Layer& layer : load.snapshot->layers) {
    record.layers.push_back({layer.name, layer.path.version,
                             layer.created ? FormatRfc3339(*layer.created) : "", layer.mount});
  }
  return record;
}

Record CommunicatorRecord(const Scheduling& scheduling, const Record::Communicator& communicator) {
  Record record = StartRecord(scheduling);
  record.event = Record::kCommunicator;
  record.communicator = communicator;
  return record;
}

Record FinalizeRecord(const Scheduling& scheduling,
                      const std::vector<std::string_view>& never_asked) {
  Record record = StartRecord(scheduling);
  record.event = Record::kFinalize;
  record.never_asked.assign(never_asked.begin(), never_asked.end());
  return record;
}

}  // namespace env_vault
