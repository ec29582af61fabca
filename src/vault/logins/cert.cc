#include "vault/logins/login.h"

namespace env_vault {

// The handshake carries the credential, so there is none to find.
constinit const Login kCertLogin = {
    .name = "cert",
    .missing_setting =
        [](const Settings& settings) {
          return settings.tls.client_cert.empty() ? "VAULT_CLIENT_CERT and VAULT_CLIENT_KEY"
                                                  : nullptr;
        },
    .role_member = "name",
    .advice =
        "check that VAULT_CLIENT_CERT matches the role in NCCL_ENV_VAULT_ROLE, and that no load "
        "balancer or proxy ends TLS before Vault"};

}  // namespace env_vault
