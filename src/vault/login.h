#pragma once

#include "base/reporter.h"
#include "base/result.h"
#include "settings/settings.h"
#include "vault/client.h"
#include "vault/credential.h"

namespace env_vault {

// Whether the token is ours to revoke.
enum class TokenOwner { kSomeoneElse, kThisLoad };

// Gives `client` its token: the credential itself, or what a login with it returns.
Result<TokenOwner> Authenticate(Client& client, const AuthSettings& settings,
                                const Credential& credential);

// A failure only leaves a token to expire, so it is reported and does not fail the load.
void RevokeToken(Client& client, Reporter& reporter);

}  // namespace env_vault
