#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "json/reader.h"
#include "table/payload.h"
#include "vault/reply.h"

namespace env_vault {

// The version that a KV v2 reply is about, deleted or not. Nothing if it lacks the v2 shape.
std::optional<int64_t> VersionOf(const Reply& reply);

// When that version was written.
std::optional<WallTime> CreationOf(const Reply& reply);

// The secret's object, if the reply is a successful read of that KV version.
const Json* SecretIn(const Reply& reply, int kv_version);

// Applies the payload rules to a secret's object.
Result<Payload> ReadPayload(const Json& object);

}  // namespace env_vault
