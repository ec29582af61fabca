#pragma once

#include "base/result.h"
#include "vault/credential.h"
#include "vault/reply.h"

// Turns an unwelcome reply into what Vault said, the likely causes, and what to do.
namespace env_vault {

// For a reply that IsWorthRetrying.
Error ExplainOutage(const Reply& reply);

// For a reply that no request should get.
Error ExplainOddReply(const Reply& reply);

// For a read that was not answered with a secret. `version` is the one asked for, or 0.
Error ExplainFailedRead(const Reply& reply, int64_t version, const Credential& token);

// For a login that was not answered with a token.
Error ExplainFailedLogin(const Reply& reply, const AuthMethod& method);

}  // namespace env_vault
