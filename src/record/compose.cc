#include "record/compose.h"

#include <unistd.h>

#include <map>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "host/guard.h"
#include "host/node_facts.h"

namespace env_vault {
namespace {

Record StartRecord(const Launch& launch) {
  return {.time = FormatRfc3339(system_clock.Now()),
          .job = launch.job,
          .step = launch.step,
          .restart = launch.restart,
          .requeue = launch.requeue,
          .mpi_job = launch.mpi_job,
          .host = HostName(),
          .pid = getpid(),
          .rank = launch.rank,
          .ranks = launch.ranks};
}

class SettingList {
 public:
  // The result is for further members. Values of one `origin` are the same, as far as it can tell.
  Given& Add(std::string_view name, Value value, std::vector<std::string> sources,
             std::string origin = "") {
    if (value && RanksMustAgree(name)) {
      agreed_[name] = Masked(name, *value);
      if (!IsPublic(name, *value)) private_[name] = {*value, std::move(origin)};
    }
    Given given{.name = std::string(name),
                .is_secret = value && !IsPublic(name, *value),
                .source = sources.front()};
    if (value && !given.is_secret) given.value = Bounded(*value);
    sources.erase(sources.begin());
    given.overruled = std::move(sources);
    return list_.emplace_back(std::move(given));
  }

  // This is for the setting that was added last, if getenv gave its readers something else.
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

  PrivateMark MarkPrivateValues(std::string_view key) const {
    if (private_.empty()) return {};
    std::string origins;
    WipedText values(key);
    for (const auto& [name, one] : private_) {
      origins += Concat(name, "=", one.origin, "\n");
      values.Append('\0').Append(name).Append('=').Append(one.value);
    }
    if (key.empty()) return {Fingerprint(origins)};
    return {Fingerprint(origins), Fingerprint(key), Fingerprint(values.view())};
  }

  std::vector<Given> Take() { return std::move(list_); }

 private:
  struct PrivateValue {
    std::string_view value;
    std::string origin;
  };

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
  std::map<std::string_view, PrivateValue> private_;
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

  const bool is_entrys = answer.entry != nullptr && answer.InEffect() == answer.Offered();
  Given& given =
      list.Add(answer.name, answer.InEffect(), std::move(sources),
               is_entrys ? Concat(answer.layers.front()->name, " ", answer.entry->name) : "");
  if (!is_from_secret) return;
  if (answer.entry != nullptr) given.condition = answer.entry->name.substr(answer.name.size());
  given.locked = answer.lock != nullptr;
  const bool misses_getenv =
      answer.IsLate() || (answer.route == Route::kTable && answer.present != answer.value);
  if (misses_getenv && IsKnownTuning(answer.name) && answer.name != kGuardName)
    list.AddGetenv(answer.name, answer.present);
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
  return list;
}

// Gives a key that many of a job's ranks have and a reader of its records has not, or nothing.
WipedText KeyOfJob(const LoadResult& load) {
  WipedText key = load.snapshot.ok() ? load.snapshot->reader_key : WipedText();
  if (key.empty()) key = load.settings.hand_over.key;
  if (!key.empty()) key.Append('\0').Append("record of ").Append(load.settings.launch.job);
  return key;
}

}  // namespace

Record InitRecord(const InitOutcome& outcome) {
  const LoadResult& load = outcome.load;
  Record record = StartRecord(load.settings.launch);
  record.milliseconds = outcome.took / std::chrono::milliseconds(1);
  record.library = outcome.library.kind == Library::kUnknown ? "any library"
                                                             : ToLower(outcome.library.Describe());
  SettingList settings = ListSettings(outcome);
  record.digest = settings.Digest();
  record.private_mark = settings.MarkPrivateValues(KeyOfJob(load).view());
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

Record FinalizeRecord(const Launch& launch, const std::vector<std::string_view>& never_asked) {
  Record record = StartRecord(launch);
  record.is_init = false;
  record.never_asked.assign(never_asked.begin(), never_asked.end());
  return record;
}

}  // namespace env_vault
