#include "vault/logins/login.h"

namespace env_vault {

constinit const Login kJwtLogin = {
    .name = "jwt",
    .missing_setting =
        [](const Settings& settings) {
          return settings.auth.credential_file.empty()
                     ? "NCCL_ENV_VAULT_CREDENTIAL_FILE, the file that holds the JWT"
                     : nullptr;
        },
    .find_credential = AwaitLoginFile,
    .role_member = "role",
    .credential_member = "jwt",
    .advice = "check NCCL_ENV_VAULT_ROLE, and the JWT's expiry, audience and signing key"};

}  // namespace env_vault
