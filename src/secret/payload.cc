#include "secret/payload.h"

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "secret/condition.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

Status CheckText(std::string_view part, std::string_view name, std::string_view text,
                 size_t max_bytes) {
  std::string problem;
  if (text.size() > max_bytes) {
    problem = Concat("is ", text.size(), " bytes long; shorten it to ", max_bytes, " or fewer");
  } else if (text.find('\0') != std::string_view::npos) {
    problem = "holds a NUL character; remove it";
  } else if (!IsValidUtf8(text)) {
    problem = "is not valid UTF-8; store it as text";
  } else {
    return Ok();
  }
  return Error{ErrorKind::kPayload, Concat("the ", part, " of entry ", Quoted(name), " ", problem)};
}

std::string_view NotAString(Json::Type type) {
  switch (type) {
    case Json::Type::kNumber:
      return "a number, not a string; quote it";
    case Json::Type::kBoolean:
      return "a boolean, not a string; quote it, as \"1\" or \"0\"";
    case Json::Type::kArray:
      return "an array, not a string; give `vault kv put` the name only once";
    case Json::Type::kObject:
      return "an object, not a string; keep the secret flat, and check NCCL_ENV_VAULT_KV_VERSION";
    default:
      return "null, not a string; remove it, or store \"\"";
  }
}

}  // namespace

Status Payload::Add(std::string_view name, std::string_view value) {
  if (++added_ > kMaxEntries) {
    return Error{ErrorKind::kPayload,
                 Concat("the secret has more than ", kMaxEntries, " entries; remove some")};
  }
  RETURN_IF_ERROR(CheckText("name", name, name, kMaxNameBytes));
  RETURN_IF_ERROR(CheckText("value", name, value, kMaxValueBytes));
  if (name.starts_with(kLockListName) && SplitEntryName(name).plain == kLockListName) {
    const Result<NameFilter> list = ParseNameFilter(Trim(value));
    if (!list.ok())
      return Error{ErrorKind::kPayload, Concat("entry ", Quoted(name), " ", list.error().message)};
  }
  if (Find(name) == nullptr) entries_.push_back({std::string(name), WipedText(value)});
  return Ok();
}

const Entry* Payload::Find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Status CheckPayloadSize(size_t bytes) {
  if (bytes <= kMaxPayloadBytes) return Ok();
  return Error{ErrorKind::kPayload,
               Concat("the secret is ", bytes, " bytes of JSON; shorten it to ", kMaxPayloadBytes,
                      " or fewer")};
}

Result<Payload> ReadPayload(const Json& object) {
  RETURN_IF_ERROR(CheckPayloadSize(object.source_bytes));
  Payload payload;
  for (const Json& member : object.children) {
    if (member.type != Json::Type::kString) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(member.name), " is ", NotAString(member.type))};
    }
    RETURN_IF_ERROR(payload.Add(member.name, member.text.view()));
  }
  return payload;
}

Json ToJson(const Payload& payload) {
  Json object = Json::Object();
  for (const Entry& entry : payload.entries())
    object.Add(Json::String(entry.value.view()), entry.name);
  return object;
}

}  // namespace env_vault
