#pragma once

#include <string_view>

#include "settings/settings.h"
#include "vault/credential.h"

namespace env_vault {

// A way to get a token. Each has a file in this folder, which holds all that is its own.
struct Login {
  std::string_view name;  // The word in NCCL_ENV_VAULT_AUTH, and the default mount.

  // Names what the settings lack for this login, or gives null.
  const char* (*missing_setting)(const Settings& settings) = nullptr;
  Result<Credential> (*find_credential)(const AuthSettings& settings, const Deadline& deadline,
                                        Tracker& tracker) = nullptr;

  // The request's members for the role and the credential. A token needs no request.
  std::string_view role_member;
  std::string_view credential_member;
  bool role_is_secret = false;
  // A login may use its credential up, so it is not repeated blindly.
  bool spends_credential = false;

  // The likely causes of a refusal. Vault says only "permission denied" for several.
  std::string_view advice;
  std::string_view advice_if_bare = "check NCCL_ENV_VAULT_AUTH_MOUNT";

  bool sends_request() const { return !role_member.empty(); }
};

extern const Login kTokenLogin, kKubernetesLogin, kJwtLogin, kAppRoleLogin, kCertLogin;

// Gives the login that the settings name, if they have all that it needs.
Result<const Login*> ChooseLogin(const Settings& settings);

// Reads NCCL_ENV_VAULT_CREDENTIAL_FILE. If that is not set, there is no credential.
Result<Credential> AwaitLoginFile(const AuthSettings& settings, const Deadline& deadline,
                                  Tracker& tracker);

}  // namespace env_vault
