// Sets up real Vault's auth methods. Each function throws if Vault refuses.
#pragma once

#include <set>
#include <string>

#include "mock-vault/certificates.h"
#include "mock-vault/logins.h"
#include "real/support/jwt_issuer.h"
#include "real/support/real_kubernetes.h"
#include "real/support/real_vault.h"

namespace test_support {

// Each does what mock_vault::Server::AddRole does, and mounts the method if need be.
void AddAppRole(const RealVault& vault, const mock_vault::Role& role);
void AddCertRole(const RealVault& vault, const mock_vault::Role& role,
                 const mock_vault::CertificateAuthority& ca);

// Both ignore role.credential. The first accepts any live JWT of the issuer. The second creates the
// service account ml/trainer, accepts only that, and returns a token for it.
void AddJwtRole(const RealVault& vault, const mock_vault::Role& role, const JwtIssuer& issuer);
std::string AddKubernetesRole(const RealVault& vault, const mock_vault::Role& role,
                              const RealKubernetes& cluster);

// One for each live service token, the root token included.
std::set<std::string> TokenAccessors(const RealVault& vault);

}  // namespace test_support
