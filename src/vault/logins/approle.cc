#include <unistd.h>

#include "base/home.h"
#include "base/printable.h"
#include "vault/logins/login.h"

namespace env_vault {
namespace {

// There may be no file at all, since a role can be bound to addresses in place of a secret id.
Result<Credential> FindSecretId(const AuthSettings& settings, const Deadline& deadline,
                                Tracker& tracker) {
  if (!settings.credential_file.empty()) return AwaitLoginFile(settings, deadline, tracker);
  const std::string usual = HomeFolder(settings.home) + "/.config/nccl-vault/secret-id";
  if (access(usual.c_str(), F_OK) != 0) return Credential();
  return AwaitCredentialFile(usual, Quoted(usual), deadline, tracker);
}

}  // namespace

constinit const Login kAppRoleLogin = {
    .name = "approle",
    .missing_setting =
        [](const Settings& settings) {
          return settings.auth.role.empty() ? "NCCL_ENV_VAULT_ROLE" : nullptr;
        },
    .find_credential = FindSecretId,
    .role_member = "role_id",
    .credential_member = "secret_id",
    .role_is_secret = true,
    .spends_credential = true,
    .advice =
        "the role id or secret id is wrong, expired or used up; check NCCL_ENV_VAULT_ROLE and "
        "the secret id's file; five bad logins lock the role out, and ranks can share a "
        "single-use secret id only under `nccl-vault exec --plugin` or with "
        "NCCL_ENV_VAULT_CACHE_DIR",
    .advice_if_bare =
        "the role is locked out, for 15 minutes by default, after five bad logins (see "
        "sys/locked-users), or NCCL_ENV_VAULT_AUTH_MOUNT is wrong"};

}  // namespace env_vault
