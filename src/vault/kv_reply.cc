#include "vault/kv_reply.h"

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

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

std::optional<int64_t> VersionOf(const Reply& reply) {
  // A KV v1 secret may have entries named data and metadata; these two members tell them apart.
  const std::optional<int64_t> version = reply.body["data"]["metadata"]["version"].AsCount();
  if (version == 0 || version > INT32_MAX || !CreationOf(reply)) return std::nullopt;
  return version;
}

std::optional<WallTime> CreationOf(const Reply& reply) {
  return ParseRfc3339(reply.body["data"]["metadata"]["created_time"].AsString());
}

const Json* SecretIn(const Reply& reply, int kv_version) {
  if (reply.status != 200 || (kv_version == 2 && !VersionOf(reply))) return nullptr;
  const Json& secret = kv_version == 2 ? reply.body["data"]["data"] : reply.body["data"];
  return secret.type == Json::Type::kObject ? &secret : nullptr;
}

Result<Payload> ReadPayload(const Json& object) {
  if (const Status size = CheckPayloadSize(object.source_bytes); !size.ok()) return size.error();
  Payload payload;
  for (const Json& member : object.children) {
    if (member.type != Json::Type::kString) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(member.name), " is ", NotAString(member.type))};
    }
    const Status added = payload.Add(member.name, member.text.view());
    if (!added.ok()) return added.error();
  }
  return payload;
}

}  // namespace env_vault
