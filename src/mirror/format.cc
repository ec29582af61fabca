#include "mirror/format.h"

#include "base/fingerprint.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

constexpr int64_t kMirrorFormat = 1;

Error Damaged() { return {ErrorKind::kBadReply, "it is damaged"}; }

std::string WithChecksum(std::string_view line) {
  return Concat(line, "\n\"", Fingerprint(line), "\"\n");
}

Result<Json> ParseChecked(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  Result<Json> json = ParseJson(line);
  const int64_t format = json.ok() ? (*json)["format"].AsCount().value_or(0) : 0;
  if (format > kMirrorFormat) {
    return Error{ErrorKind::kBadReply, Concat("it has format ", format, ", which is newer than ",
                                              "this release; upgrade nccl-env-vault on this node")};
  }
  if (format != kMirrorFormat || text != WithChecksum(line)) return Damaged();
  return json;
}

}  // namespace

std::string FileOfCopy(const MirroredSecret& secret, int64_t number) {
  return Concat(kCopiesFolder, "/", Fingerprint(secret.name), ".", number, ".json");
}

std::string FormatIndex(const MirrorIndex& index) {
  Json secrets = Json::Array();
  for (const auto& [name, mount, copies] : index) {
    secrets.Add(Json::Object({{"path", Json::String(name)},
                              {"mount", Json::String(mount)},
                              {"copies", Json::Number(copies)}}));
  }
  const Json json = Json::Object({{"format", Json::Number(kMirrorFormat)}, {"secrets", secrets}});
  return WithChecksum(CompactJson(json).view());
}

std::string FormatCopy(const Copy& copy) {
  const Layer& layer = copy.layer;
  const auto time = [](const std::optional<WallTime>& one) {
    return Json::String(FormatRfc3339(one.value_or(WallTime())));
  };
  const Json json = Json::Object({{"format", Json::Number(kMirrorFormat)},
                                  {"path", Json::String(layer.name)},
                                  {"copy", Json::Number(copy.number)},
                                  {"sequence", Json::Number(copy.sequence_start)},
                                  {"version", Json::Number(layer.path.version)},
                                  {"created", time(layer.created)},
                                  {"counts_from", time(layer.counts_from)},
                                  {"entries", ToJson(layer.payload)},
                                  {"copied", time(copy.copied)}});
  return WithChecksum(CompactJson(json).view());
}

Result<MirrorIndex> ParseIndex(std::string_view text) {
  const Result<Json> json = ParseChecked(text);
  RETURN_IF_ERROR(json);
  MirrorIndex index;
  for (const Json& secret : (*json)["secrets"].children) {
    index.push_back({std::string(secret["path"].AsString()),
                     std::string(secret["mount"].AsString()),
                     secret["copies"].AsCount().value_or(0)});
    if (index.back().copies == 0) return Damaged();
  }
  return index;
}

Result<Copy> ParseCopy(std::string_view text, const MirroredSecret& secret, int64_t number) {
  const Result<Json> parsed = ParseChecked(text);
  RETURN_IF_ERROR(parsed);
  const Json& json = *parsed;
  Result<Payload> payload = ReadPayload(json["entries"]);
  RETURN_IF_ERROR(payload);
  Copy copy{{.path = {secret.name, json["version"].AsCount().value_or(0)},
             .payload = std::move(*payload),
             .created = ParseRfc3339(json["created"].AsString()),
             .mount = secret.mount,
             .name = secret.name,
             .counts_from = ParseRfc3339(json["counts_from"].AsString())},
            number,
            json["sequence"].AsCount().value_or(0)};
  const bool is_in_place = json["path"].AsString() == secret.name &&
                           json["copy"].AsCount() == number && copy.sequence_start <= number;
  const bool is_whole = copy.sequence_start > 0 && copy.layer.path.version > 0 &&
                        copy.layer.created && copy.layer.counts_from &&
                        json["entries"].type == Json::Type::kObject;
  if (!is_in_place || !is_whole) return Damaged();
  copy.copied =
      ParseRfc3339(json["copied"].AsString()).value_or(copy.layer.counts_from.value_or(WallTime()));
  return copy;
}

}  // namespace env_vault
