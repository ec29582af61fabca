#include "plugin/record.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <map>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "source/vault/kv_layout.h"

namespace env_vault {
namespace {

Json StartRecord(std::string_view event, const Launch& launch) {
  Json record = Json::Object({{kRecordMember, Json::Number(kRecordVersion)},
                              {"event", Json::String(event)},
                              {"time", Json::String(FormatRfc3339(system_clock.Now()))},
                              {"job", StringOrNull(launch.job)},
                              {"step", NumberOrNull(launch.step)},
                              {"restart", NumberOrNull(launch.restart)},
                              {"host", StringOrNull(HostName())},
                              {"pid", Json::Number(getpid())},
                              {"rank", NumberOrNull(launch.rank)},
                              {"ranks", NumberOrNull(launch.ranks)}});
  if (launch.requeue) record.Add(Json::Number(*launch.requeue), "requeue");
  if (!launch.mpi_job.empty()) record.Add(AsJsonString(launch.mpi_job), "mpi_job");
  return record;
}

std::string_view OutcomeOf(const InitReport& report) {
  if (!report.applied.ok()) return report.failed ? "failed" : "fell-back";
  if (!report.load.snapshot->outage.empty()) return "stale";
  return report.load.snapshot->cache_age ? "cached" : "loaded";
}

std::string ErrorOf(const InitReport& report) {
  return report.applied.ok() ? report.load.snapshot->outage
                             : report.load.Failure(report.applied.error()).message;
}

Json DescribeLayers(const LoadResult& load) {
  Json layers = Json::Array();
  for (const Layer& layer : load.snapshot->layers) {
    layers.Add(Json::Object(
        {{"path", AsJsonString(FullPath(load.settings.kv, layer.path.path))},
         {"version", layer.path.version == 0 ? Json() : Json::Number(layer.path.version)},
         {"created", layer.created ? Json::String(FormatRfc3339(*layer.created)) : Json()}}));
  }
  return layers;
}

class SettingList {
 public:
  // The result is for further members.
  Json& Add(std::string_view name, std::string_view source, std::optional<std::string_view> value,
            const std::vector<std::string>& overruled) {
    if (value && RanksMustAgree(name)) agreed_[name] = *value;
    list_.Add(Json::Object({{"name", AsJsonString(name)}, {"source", AsJsonString(source)}}));
    Json& setting = list_.children.back();
    if (!value || IsPublic(name, *value))
      setting.Add(value ? AsJsonString(Bounded(*value)) : Json(), "value");
    setting.Add(StringsAsJson(overruled), "overruled");
    return setting;
  }

  // This is for the setting that was added last, if one of its readers sees only the environment.
  void AddGetenv(std::string_view name, std::optional<std::string_view> value) {
    if (RanksMustAgree(name)) agreed_by_getenv_[name] = value;
    const std::string shown = value && IsPublic(name, *value) ? Bounded(*value) : kMasked;
    list_.children.back().Add(value ? AsJsonString(shown) : Json(), "getenv");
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

  Json Take() { return std::move(list_); }

 private:
  // Only the environment can have a longer value than a secret may.
  static std::string Bounded(std::string_view value) {
    return value.size() > kMaxValueBytes ? Printable(value, kMaxValueBytes) : std::string(value);
  }

  Json list_ = Json::Array();
  std::map<std::string_view, std::string_view> agreed_;
  std::map<std::string_view, std::optional<std::string_view>> agreed_by_getenv_;
};

// Where the environment has the secret's value, as under `exec`, neither overrules the other.
std::vector<std::string> Overruled(const Answer& answer) {
  std::vector<const Layer*> origins(answer.origins.begin() + 1, answer.origins.end());
  if (answer.conflict == Conflict::kNone && answer.origins.front() == nullptr)
    origins.erase(origins.begin());
  if (answer.conflict == Conflict::kNone) std::erase(origins, nullptr);
  std::vector<std::string> names(origins.size());
  std::ranges::transform(origins, names.begin(), DescribeOrigin);
  return names;
}

SettingList ListSettings(const InitReport& report) {
  const Resolution nothing;
  const Resolution& resolution = report.applied.ok() ? *report.applied : nothing;
  SettingList list;
  for (const Answer& answer : resolution.answers) {
    std::vector<std::string> overruled = Overruled(answer);
    const auto of_next =
        report.next == nullptr ? std::nullopt : FindVariable(*report.next, answer.name);
    if (of_next && of_next != answer.value &&
        of_next != FindVariable(report.environment, answer.name))
      overruled.emplace_back("next");
    const bool is_from_secret = answer.origins.front() != nullptr;
    Json& setting =
        list.Add(answer.name, DescribeOrigin(answer.origins.front()), answer.value, overruled);
    if (is_from_secret && answer.entry != nullptr && answer.entry->name != answer.name)
      setting.Add(Json::String(answer.entry->name), "entry");
    if (is_from_secret && answer.lock != nullptr) setting.Add(Json::Boolean(true), "locked");
    if (is_from_secret && !answer.reaches_reader && FindParameter(answer.name) != nullptr)
      list.AddGetenv(answer.name, FindVariable(report.environment, answer.name));
  }
  for (const OutsideAnswer& other :
       AnswerOtherParameters(resolution, report.environment, report.next)) {
    const bool overrules = other.from_next && FindVariable(report.environment, other.name);
    list.Add(other.name, other.from_next ? "next" : "environment", other.value,
             std::vector<std::string>(overrules ? 1 : 0, "environment"));
  }
  return list;
}

}  // namespace

Json InitRecord(const InitReport& report) {
  SettingList settings = ListSettings(report);
  Json record = StartRecord("init", report.load.settings.launch);
  record.Add(Json::Number(report.took / std::chrono::milliseconds(1)), "ms");
  record.Add(Json::String(report.library), "library");
  record.Add(Json::String(OutcomeOf(report)), "outcome");
  record.Add(StringOrNull(ErrorOf(report)), "error");
  record.Add(report.applied.ok() ? DescribeLayers(report.load) : Json::Array(), "layers");
  record.Add(Json::String(settings.Digest()), "digest");
  record.Add(settings.Take(), "settings");
  return record;
}

Json FinalizeRecord(const Launch& launch, const std::vector<std::string_view>& never_asked) {
  Json record = StartRecord("finalize", launch);
  record.Add(StringsAsJson(never_asked), "never_asked");
  return record;
}

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace env_vault
