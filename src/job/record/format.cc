#include "job/record/format.h"

#include <algorithm>

#include "secret/condition.h"
#include "settings/secret_path.h"

namespace env_vault {
namespace {

constexpr size_t kMostPlaces = 8;
constexpr std::string_view kEvents[] = {"init", "communicator", "finalize"};
constexpr std::string_view kOutcomes[] = {kLoaded, kCached, kStale, kFellBack, kFailed};

Json TextOrNull(const std::optional<std::string>& text) {
  return text ? AsJsonString(*text) : Json();
}

std::optional<std::string> TextOrNothing(const Json& value) {
  return value.type == Json::Type::kString ? std::optional<std::string>(value.AsString())
                                           : std::nullopt;
}

std::string TextIn(const Json& object, std::string_view member) {
  return std::string(object[member].AsString());
}

std::vector<std::string> TextsIn(const Json& object, std::string_view member) {
  std::vector<std::string> texts;
  for (const Json& text : object[member].children) texts.emplace_back(text.AsString());
  return texts;
}

bool HasMember(const Json& object, std::string_view member) {
  return std::ranges::count(object.children, member, &Json::name) > 0;
}

Json GivenAsJson(const Given& given) {
  Json json =
      Json::Object({{"name", AsJsonString(given.name)}, {"source", AsJsonString(given.source)}});
  if (!given.is_secret) json.Add(TextOrNull(given.value), "value");
  json.Add(StringsAsJson(given.overruled), "overruled");
  if (!given.condition.empty()) json.Add(Json::String(given.name + given.condition), "entry");
  if (given.locked) json.Add(Json::Boolean(true), "locked");
  if (given.by_getenv) json.Add(TextOrNull(*given.by_getenv), "getenv");
  return json;
}

Given GivenFromJson(const Json& json) {
  const std::string_view entry = json["entry"].AsString();
  Given given{.name = TextIn(json, "name"),
              .value = TextOrNothing(json["value"]),
              .is_secret = !HasMember(json, "value"),
              .source = TextIn(json, "source"),
              .condition = std::string(entry.substr(SplitEntryName(entry).plain.size())),
              .locked = json["locked"].text.view() == "true",
              .overruled = TextsIn(json, "overruled")};
  if (HasMember(json, "getenv")) given.by_getenv.emplace(TextOrNothing(json["getenv"]));
  return given;
}

Json CommunicatorAsJson(const Record::Communicator& communicator) {
  return Json::Object({{"id", Json::String(communicator.id)},
                       {"rank", Json::Number(communicator.rank)},
                       {"ranks", Json::Number(communicator.ranks)},
                       {"verdict", Json::String(communicator.verdict)},
                       {"reason", StringOrNull(communicator.reason)}});
}

Record::Communicator CommunicatorFromJson(const Json& json) {
  return {TextIn(json, "id"), json["rank"].AsCount().value_or(0),
          json["ranks"].AsCount().value_or(0), TextIn(json, "verdict"), TextIn(json, "reason")};
}

void AddPlace(const Place& place, Json& json) {
  json.Add(NumberOrNull(place.rank), "rank");
  json.Add(NumberOrNull(place.ranks), "ranks");
  if (!place.by.empty()) json.Add(Json::String(place.by), "by");
  if (place.node_rank) json.Add(Json::Number(*place.node_rank), "node_rank");
  if (place.local_rank) json.Add(Json::Number(*place.local_rank), "local_rank");
}

void TakePlace(const Json& json, std::vector<Place>& places) {
  Place place{TextIn(json, "by"), json["rank"].AsCount(), json["ranks"].AsCount(),
              json["node_rank"].AsCount(), json["local_rank"].AsCount()};
  if (place.rank || (place.node_rank && place.local_rank)) places.push_back(std::move(place));
}

}  // namespace

Json RecordAsJson(const Record& record) {
  Json json = Json::Object({{kRecordMember, Json::Number(kRecordVersion)},
                            {"event", Json::String(kEvents[record.event])},
                            {"time", Json::String(record.time)},
                            {"job", StringOrNull(record.job)},
                            {"step", NumberOrNull(record.step)},
                            {"restart", NumberOrNull(record.restart)},
                            {"host", StringOrNull(record.host)},
                            {"pid", Json::Number(record.pid)}});
  AddPlace(record.places.empty() ? Place() : record.places.front(), json);
  if (record.requeue) json.Add(Json::Number(*record.requeue), "requeue");
  if (!record.mpi_job.empty()) json.Add(AsJsonString(record.mpi_job), "mpi_job");
  if (record.event == Record::kCommunicator)
    json.Add(CommunicatorAsJson(record.communicator), "communicator");
  if (record.event == Record::kFinalize) json.Add(StringsAsJson(record.never_asked), "never_asked");
  if (record.event != Record::kInit) return json;
  Json also = Json::Array();
  for (size_t at = 1; at < record.places.size(); ++at) {
    also.Add(Json::Object());
    AddPlace(record.places[at], also.children.back());
  }
  if (!also.children.empty()) json.Add(std::move(also), "also");
  json.Add(NumberOrNull(record.parent), "parent");
  json.Add(NumberOrNull(record.uid), "uid");
  if (!record.launcher.empty()) json.Add(AsJsonString(record.launcher), "launcher");
  if (!record.meeting.empty()) json.Add(AsJsonString(record.meeting), "meeting");
  if (record.is_again) json.Add(Json::Boolean(true), "again");
  Json hardware = Json::Object();
  for (const auto& [fact, value] : record.hardware) hardware.Add(AsJsonString(value), fact);
  json.Add(std::move(hardware), "hardware");
  Json layers = Json::Array();
  for (const LayerSeen& layer : record.layers) {
    layers.Add(Json::Object({{"path", AsJsonString(layer.path)},
                             {"version", layer.version == 0 ? Json() : Json::Number(layer.version)},
                             {"created", StringOrNull(layer.created)},
                             {"mount", AsJsonString(layer.mount)}}));
  }
  Json settings = Json::Array();
  settings.children.reserve(record.settings.size());
  for (const Given& given : record.settings) settings.Add(GivenAsJson(given));
  json.Add(Json::Number(record.milliseconds), "ms");
  json.Add(Json::String(record.library), "library");
  json.Add(Json::String(record.outcome), "outcome");
  json.Add(StringOrNull(record.error), "error");
  json.Add(std::move(layers), "layers");
  json.Add(Json::String(record.digest), "digest");
  json.Add(std::move(settings), "settings");
  return json;
}

std::optional<Record> RecordFromJson(const Json& json) {
  const auto* event = std::ranges::find(kEvents, json["event"].AsString());
  if (event == std::end(kEvents)) return std::nullopt;
  Record record{.event = static_cast<Record::Event>(event - kEvents),
                .time = TextIn(json, "time"),
                .job = TextIn(json, "job"),
                .step = json["step"].AsCount(),
                .restart = json["restart"].AsCount(),
                .requeue = json["requeue"].AsCount(),
                .mpi_job = TextIn(json, "mpi_job"),
                .host = TextIn(json, "host"),
                .pid = json["pid"].AsCount().value_or(0),
                .parent = json["parent"].AsCount(),
                .uid = json["uid"].AsCount(),
                .launcher = TextIn(json, "launcher"),
                .milliseconds = json["ms"].AsCount().value_or(0),
                .library = TextIn(json, "library"),
                .outcome = TextIn(json, "outcome"),
                .error = TextIn(json, "error"),
                .digest = TextIn(json, "digest"),
                .meeting = TextIn(json, "meeting"),
                .is_again = json["again"].text.view() == "true",
                .communicator = CommunicatorFromJson(json["communicator"]),
                .never_asked = TextsIn(json, "never_asked")};
  if (record.event == Record::kInit &&
      (std::ranges::count(kOutcomes, record.outcome) == 0 || record.digest.empty()))
    return std::nullopt;
  TakePlace(json, record.places);
  for (const Json& place : json["also"].children) {
    if (record.places.size() < kMostPlaces) TakePlace(place, record.places);
  }
  for (const Json& fact : json["hardware"].children) record.hardware[fact.name] = fact.AsString();
  for (const Json& layer : json["layers"].children) {
    LayerSeen& seen = record.layers.emplace_back(
        LayerSeen{TextIn(layer, "path"), layer["version"].AsCount().value_or(0),
                  TextIn(layer, "created"), TextIn(layer, "mount")});
    if (!seen.mount.empty()) continue;
    // A record with no mount has the path as it was spelt.
    seen.mount = seen.path.substr(0, seen.path.find('/'));
    seen.path = WithoutApiForm(seen.mount, seen.path);
  }
  record.settings.reserve(json["settings"].children.size());
  for (const Json& setting : json["settings"].children)
    record.settings.push_back(GivenFromJson(setting));
  return record;
}

}  // namespace env_vault
