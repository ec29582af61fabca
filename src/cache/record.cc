#include "cache/record.h"

#include "base/printable.h"
#include "json/reader.h"
#include "json/writer.h"
#include "vault/kv_reply.h"

namespace env_vault {
namespace {

constexpr size_t kMaxMessageBytes = 1900;

std::optional<std::vector<Layer>> DecodeLayers(const Json& list,
                                               const std::vector<SecretPath>& paths) {
  if (list.children.size() != paths.size()) return std::nullopt;
  std::vector<Layer> layers;
  for (const Json& layer : list.children) {
    const std::optional<int64_t> version = layer["version"].AsCount();
    if (!version || layer["entries"].type != Json::Type::kObject) return std::nullopt;
    Result<Payload> payload = ReadPayload(layer["entries"]);
    if (!payload.ok()) return std::nullopt;
    layers.push_back({{paths[layers.size()].path, *version}, std::move(*payload)});
  }
  return layers;
}

}  // namespace

Secret EncodeRecord(const Record& record) {
  // Compact, so that a payload is no larger here than as Vault sent it.
  JsonWriter json(JsonWriter::Style::kCompact);
  json.BeginObject().Key("time").Number(record.time.time_since_epoch().count());
  if (!record.outcome.ok()) {
    const Error& error = record.outcome.error();
    json.Key("kind").Number(static_cast<int>(error.kind)).Key("message").String(error.message);
    return json.EndObject().text();
  }
  json.Key("layers").BeginArray();
  for (const Layer& layer : *record.outcome) {
    json.BeginObject().Key("version").Number(layer.source.version).Key("entries").BeginObject();
    for (const Entry& entry : layer.payload.entries())
      json.Key(entry.name).String(entry.value.view());
    json.EndObject().EndObject();
  }
  return json.EndArray().EndObject().text();
}

std::optional<Record> DecodeRecord(std::string_view text, const std::vector<SecretPath>& paths) {
  const Result<Json> parsed = ParseJson(text);
  if (!parsed.ok()) return std::nullopt;
  const Json& json = *parsed;
  const std::optional<int64_t> nanoseconds = json["time"].AsCount();
  if (!nanoseconds) return std::nullopt;
  const WallTime time{Duration(*nanoseconds)};

  if (const std::optional<int64_t> kind = json["kind"].AsCount()) {
    const std::string_view message = json["message"].AsString();
    if (*kind > static_cast<int>(ErrorKind::kSystem) || message.empty()) return std::nullopt;
    return Record{time, Error{static_cast<ErrorKind>(*kind), Printable(message, kMaxMessageBytes)}};
  }
  std::optional<std::vector<Layer>> layers = DecodeLayers(json["layers"], paths);
  if (!layers) return std::nullopt;
  return Record{time, std::move(*layers)};
}

}  // namespace env_vault
