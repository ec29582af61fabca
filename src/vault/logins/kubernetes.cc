#include "vault/logins/login.h"

namespace env_vault {

constinit const Login kKubernetesLogin = {
    .name = "kubernetes",
    .missing_setting =
        [](const Settings& settings) {
          return settings.auth.role.empty() ? "NCCL_ENV_VAULT_ROLE" : nullptr;
        },
    .find_credential =
        [](const AuthSettings& settings, const Deadline& deadline, Tracker& tracker) {
          const AuthSettings pods = {.credential_file =
                                         "/var/run/secrets/kubernetes.io/serviceaccount/token"};
          return AwaitLoginFile(settings.credential_file.empty() ? pods : settings, deadline,
                                tracker);
        },
    .role_member = "role",
    .credential_member = "jwt",
    .advice =
        "check NCCL_ENV_VAULT_ROLE, and that role's service accounts, namespaces and audience",
    .advice_if_bare =
        "the service-account token is invalid, or Vault's reviewer lacks system:auth-delegator, or "
        "Vault cannot reach the API server, or NCCL_ENV_VAULT_AUTH_MOUNT is wrong; Vault's log "
        "says which"};

}  // namespace env_vault
