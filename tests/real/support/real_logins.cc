#include "real/support/real_logins.h"

namespace test_support {
namespace {

using mock_vault::Data;
using mock_vault::JsonObject;
using mock_vault::Role;

// Returns "auth/MOUNT".
std::string EnsureAuthMount(const RealVault& vault, const Role& role) {
  const std::string mount = role.mount.empty() ? role.method : role.mount;
  if (!vault.Api("GET", "sys/auth").contains("data." + mount + "/.type")) {
    vault.Api("POST", "sys/auth/" + mount, JsonObject({{"type", role.method}}));
  }
  return "auth/" + mount;
}

void WriteRole(const RealVault& vault, const std::string& path, const Role& role, Data fields) {
  fields["token_policies"] = vault.WriteReadPolicy(role.readable);
  fields["token_type"] = role.batch ? "batch" : "service";
  vault.Api("POST", path, JsonObject(fields));
}

// Vault asks the API server about each JWT, under an account that may do so.
std::string CreateTokenReviewer(const RealKubernetes& cluster) {
  cluster.CreateServiceAccount("vault", "reviewer");
  cluster.Apply(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vault-reviewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, namespace: vault, name: reviewer}]
)");
  return cluster.IssueToken("vault", "reviewer");
}

}  // namespace

void AddAppRole(const RealVault& vault, const Role& role) {
  const std::string path = EnsureAuthMount(vault, role) + "/role/" + role.name;
  WriteRole(vault, path, role,
            {{"role_id", role.name}, {"secret_id_num_uses", std::to_string(role.credential_uses)}});
  vault.Api("POST", path + "/custom-secret-id", JsonObject({{"secret_id", role.credential}}));
}

void AddCertRole(const RealVault& vault, const Role& role,
                 const mock_vault::CertificateAuthority& ca) {
  WriteRole(vault, EnsureAuthMount(vault, role) + "/certs/" + role.name, role,
            {{"certificate", ca.pem()}, {"allowed_common_names", role.credential}});
}

void AddJwtRole(const RealVault& vault, const Role& role, const JwtIssuer& issuer) {
  const std::string mount = EnsureAuthMount(vault, role);
  vault.Api("POST", mount + "/config",
            JsonObject({{"jwt_validation_pubkeys", issuer.PublicKeyPem()}}));
  WriteRole(
      vault, mount + "/role/" + role.name, role,
      {{"role_type", "jwt"}, {"user_claim", "sub"}, {"bound_audiences", JwtIssuer::kAudience}});
}

std::string AddKubernetesRole(const RealVault& vault, const Role& role,
                              const RealKubernetes& cluster) {
  const std::string mount = EnsureAuthMount(vault, role);
  vault.Api("POST", mount + "/config",
            JsonObject({{"kubernetes_host", cluster.address()},
                        {"kubernetes_ca_cert", cluster.ca_pem()},
                        {"token_reviewer_jwt", CreateTokenReviewer(cluster)},
                        {"disable_local_ca_jwt", "true"}}));
  WriteRole(
      vault, mount + "/role/" + role.name, role,
      {{"bound_service_account_namespaces", "ml"}, {"bound_service_account_names", "trainer"}});
  cluster.CreateServiceAccount("ml", "trainer");
  return cluster.IssueToken("ml", "trainer");
}

std::set<std::string> TokenAccessors(const RealVault& vault) {
  std::set<std::string> accessors;
  for (const auto& [path, value] : vault.Api("LIST", "auth/token/accessors")) {
    if (path.starts_with("data.keys.")) accessors.insert(value);
  }
  return accessors;
}

}  // namespace test_support
