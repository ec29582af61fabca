#pragma once

#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"
#include "settings/settings.h"

namespace env_vault {

// What proves to Vault who we are: a token, or the JWT or secret id for a login.
struct Credential {
  Secret secret;       // Printable ASCII. Empty if there is none, as behind an Agent.
  std::string source;  // For messages: the setting or file that gave it.
};

// Takes the first source that is set. One that is set but unusable is an error, not a reason to
// go on as someone else.
Result<Credential> FindCredential(const AuthSettings& settings, const Deadline& deadline,
                                  Reporter& reporter);

}  // namespace env_vault
