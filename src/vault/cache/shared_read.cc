#include "vault/cache/shared_read.h"

#include "base/json.h"
#include "base/printable.h"

namespace env_vault {
namespace {

constexpr size_t kMaxMessageBytes = 1900;

}  // namespace

WipedText EncodeSharedRead(const SharedRead& read) {
  Json json = Json::Object({{"time", Json::Number(read.time.time_since_epoch().count())},
                            {"left", Json::Number(read.time_left.count())},
                            {"phase", Json::Number(static_cast<int>(read.phase))}});
  if (!read.outcome.ok()) {
    json.Add(Json::Number(static_cast<int>(read.outcome.error().kind)), "kind");
    json.Add(Json::String(read.outcome.error().message), "message");
    return CompactJson(json);
  }
  Json layers = Json::Array();
  for (const auto& [path, payload, created, mount, name, counts_from, expires] :
       read.outcome->layers) {
    layers.Add(Json::Object({{"path", Json::String(path.path)},
                             {"version", Json::Number(path.version)},
                             {"mount", Json::String(mount)},
                             {"name", Json::String(name)}}));
    for (const auto& [member, time] :
         {std::pair("created", created), {"counts", counts_from}, {"expires", expires}}) {
      if (time) layers.children.back().Add(Json::Number(time->time_since_epoch().count()), member);
    }
    layers.children.back().Add(ToJson(payload), "entries");
  }
  json.Add(std::move(layers), "layers");
  if (!read.outcome->outage.empty()) json.Add(Json::String(read.outcome->outage), "outage");
  return CompactJson(json);  // A payload must be no larger here than it was when it was read.
}

std::optional<SharedRead> DecodeSharedRead(std::string_view text) {
  const Result<Json> parsed = ParseJson(text);
  if (!parsed.ok()) return std::nullopt;
  const Json& json = *parsed;
  const std::optional<int64_t> nanoseconds = json["time"].AsCount();
  const std::optional<int64_t> phase = json["phase"].AsCount();
  if (!nanoseconds || !phase || *phase >= static_cast<int>(Phase::kDone)) return std::nullopt;
  SharedRead read{WallTime(Duration(*nanoseconds)), Duration(json["left"].AsCount().value_or(0)),
                  static_cast<Phase>(*phase), Snapshot()};

  if (const std::optional<int64_t> kind = json["kind"].AsCount()) {
    const std::string_view message = json["message"].AsString();
    if (*kind > static_cast<int>(ErrorKind::kSystem) || message.empty()) return std::nullopt;
    read.outcome = Error{static_cast<ErrorKind>(*kind), Printable(message, kMaxMessageBytes)};
    return read;
  }
  read.outcome->outage = Printable(json["outage"].AsString(), kMaxMessageBytes);
  std::vector<Layer>& layers = read.outcome->layers;
  for (const Json& layer : json["layers"].children) {
    const std::optional<int64_t> version = layer["version"].AsCount();
    Result<Payload> payload = ReadPayload(layer["entries"]);
    if (!version || layer["entries"].type != Json::Type::kObject || !payload.ok())
      return std::nullopt;
    const auto time = [&](std::string_view member) {
      const std::optional<int64_t> count = layer[member].AsCount();
      return count ? std::optional(WallTime(Duration(*count))) : std::nullopt;
    };
    layers.push_back({{std::string(layer["path"].AsString()), *version},
                      std::move(*payload),
                      time("created"),
                      std::string(layer["mount"].AsString()),
                      std::string(layer["name"].AsString()),
                      time("counts"),
                      time("expires")});
  }
  if (layers.empty() || layers.size() > kMaxLayers) return std::nullopt;
  return read;
}

}  // namespace env_vault
