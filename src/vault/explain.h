#pragma once

#include "vault/logins/login.h"
#include "vault/reply.h"
#include "vault/route.h"

// A failure in words: what happened, the likely causes, and what to do.
namespace env_vault {

// The error is kUnavailable if another attempt could succeed.
Error ExplainTransfer(const TransferError& error, const Url& url, const Proxy& proxy,
                      std::string_view trust_origin);

// For a reply that IsWorthRetrying.
Error ExplainOutage(const Reply& reply);

// For a read that did not give a secret. `version` is the one asked for, or 0.
Error ExplainFailedRead(const Reply& reply, int64_t version, const Credential& token);

Error ExplainFailedLogin(const Reply& reply, const Login& login,
                         const ConnectionSettings& settings);

// For an `outage` after a login was sent that may have spent its credential.
Error ExplainLostLogin(const Error& outage);

}  // namespace env_vault
