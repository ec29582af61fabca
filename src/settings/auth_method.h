#pragma once

#include <string_view>

namespace env_vault {

// A way to get a token. Each exists once, so methods compare by address.
struct AuthMethod {
  std::string_view name;              // Also its default mount.
  std::string_view role_field;        // The login's member for NCCL_ENV_VAULT_ROLE.
  std::string_view credential_field;  // And for the credential file, if it takes one.
  bool needs_role = false;
};

inline constexpr AuthMethod kTokenAuth = {"token"};
inline constexpr AuthMethod kKubernetesAuth = {"kubernetes", "role", "jwt", true};
inline constexpr AuthMethod kJwtAuth = {"jwt", "role", "jwt"};
inline constexpr AuthMethod kAppRoleAuth = {"approle", "role_id", "secret_id", true};
inline constexpr AuthMethod kCertAuth = {"cert", "name"};

}  // namespace env_vault
