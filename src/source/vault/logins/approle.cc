#include "source/vault/logins/login.h"

namespace env_vault {

// It needs no credential file, since a role may be bound to addresses in place of a secret id.
constinit const Login kAppRoleLogin = {
    .name = "approle",
    .missing_setting =
        [](const Settings& settings) {
          return settings.auth.role.empty() ? "NCCL_ENV_VAULT_ROLE" : nullptr;
        },
    .find_credential = AwaitLoginFile,
    .role_member = "role_id",
    .credential_member = "secret_id",
    .role_is_secret = true,
    .spends_credential = true,
    .advice =
        "the role id or secret id is wrong, expired or used up; check NCCL_ENV_VAULT_ROLE and "
        "NCCL_ENV_VAULT_CREDENTIAL_FILE; five bad logins lock the role, and ranks can share a "
        "single-use secret id only with NCCL_ENV_VAULT_CACHE_DIR",
    .advice_if_bare =
        "the role is locked out, for 15 minutes by default, after five bad logins (see "
        "sys/locked-users), or NCCL_ENV_VAULT_AUTH_MOUNT is wrong"};

}  // namespace env_vault
