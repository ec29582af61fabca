// The plugin, in a process of its own, logs in to real Vault.
#include "real/login_fixture.h"

namespace test_support::login {

using testing::ElementsAre;

class RealLogin : public RealVaultWithSecret {
 protected:
  static std::string LoginAt(const std::string& mount) { return "update auth/" + mount + "/login"; }

  // Runs the plugin, and checks that the tokens in Vault are the same afterwards.
  PluginRun LoadLeavingNoToken(const Env& env) {
    const auto before = TokenAccessors(*vault_);
    vault_->MarkAuditLog();
    PluginRun run = Load(Direct(env));
    requests_ = vault_->AuditedRequests();
    EXPECT_EQ(TokenAccessors(*vault_), before);
    return run;
  }

  void ExpectServiceLogin(const Env& env, const std::string& mount) {
    SCOPED_TRACE(testing::PrintToString(env));
    ExpectLoaded(LoadLeavingNoToken(env));
    EXPECT_THAT(requests_, ElementsAre(LoginAt(mount), kRead, kRevoke));
  }

  void ExpectBatchLogin(const Env& env, const std::string& mount) {
    SCOPED_TRACE(testing::PrintToString(env));
    ExpectLoaded(LoadLeavingNoToken(env));
    EXPECT_THAT(requests_, ElementsAre(LoginAt(mount), kRead));
  }

  // `said` is Vault's own text.
  void ExpectRefusedOnce(const Env& env, const std::string& said, const std::string& credential) {
    SCOPED_TRACE(testing::PrintToString(env));
    ExpectFailed(LoadLeavingNoToken(env), said, credential);
    EXPECT_THAT(requests_, ElementsAre(LoginAt(env.at("NCCL_ENV_VAULT_AUTH"))));
  }

  std::vector<std::string> requests_;  // Of the last load.
};

TEST_F(RealLogin, AppRole) {
  const std::string secret_id = R"(s3cret-"with"\&<json>)";
  AddAppRole(*vault_, Reader({.method = "approle", .name = "job", .credential = secret_id}));
  AddAppRole(
      *vault_,
      Reader({.method = "approle", .name = "batch", .credential = secret_id, .batch = true}));
  AddAppRole(
      *vault_,
      Reader({.method = "approle", .name = "once", .credential = secret_id, .credential_uses = 1}));
  const Env job = LoginBy("approle", "job", secret_id);
  ExpectServiceLogin(job, "approle");
  ExpectBatchLogin(LoginBy("approle", "batch", secret_id), "approle");
  ExpectServiceLogin(LoginBy("approle", "once", secret_id), "approle");
  ExpectRefusedOnce(LoginBy("approle", "once", secret_id), "invalid role or secret ID", "s3cret");
  ExpectRefusedOnce(LoginBy("approle", "job", "s3cret-typo"), "invalid role or secret ID",
                    "s3cret");

  // The token goes even if the read fails; and one that the user holds is left alone.
  const std::string own = vault_->Api("POST", "auth/token/create", "{}").at("auth.client_token");
  ExpectServiceLogin(With(job, {{"VAULT_TOKEN", own}}), "approle");
  ExpectFailed(LoadLeavingNoToken(With(job, {{"NCCL_ENV_VAULT_PATH", "secret/other"}})),
               "permission denied", "hvs.");
  EXPECT_THAT(requests_, testing::Contains(kRevoke));
  ExpectLoaded(LoadLeavingNoToken({{"VAULT_TOKEN", own}}));
  EXPECT_THAT(requests_, ElementsAre(kRead));

  const auto before = TokenAccessors(*vault_);
  for (const PluginRun& rank : RunPluginsTogether(8, Required(Direct(job)), {"NCCL_ALGO"})) {
    ExpectLoaded(rank);
  }
  EXPECT_EQ(TokenAccessors(*vault_), before);
}

TEST_F(RealLogin, Jwt) {
  const JwtIssuer issuer;
  AddJwtRole(*vault_, Reader({.method = "jwt", .name = "job"}), issuer);
  AddJwtRole(*vault_, Reader({.method = "jwt", .mount = "site/ci", .name = "job", .batch = true}),
             issuer);
  const std::string jwt = issuer.Sign();
  ExpectServiceLogin(LoginBy("jwt", "job", jwt), "jwt");
  ExpectBatchLogin(With(LoginBy("jwt", "job", jwt), {{"NCCL_ENV_VAULT_AUTH_MOUNT", "site/ci"}}),
                   "site/ci");

  const std::string expired = issuer.Sign(-std::chrono::hours(1));
  const std::string foreign = JwtIssuer().Sign();
  ExpectRefusedOnce(LoginBy("jwt", "job", expired), "token is expired", expired.substr(0, 16));
  ExpectRefusedOnce(LoginBy("jwt", "job", foreign), "signature", foreign.substr(0, 16));
  ExpectRefusedOnce(LoginBy("jwt", "other", jwt), "could not be found", jwt.substr(0, 16));
}

TEST_F(RealLogin, Cert) {
  const mock_vault::CertificateAuthority ca;
  AddCertRole(*vault_, Reader({.method = "cert", .name = "node", .credential = "gpu-1"}), ca);
  AddCertRole(*vault_,
              Reader({.method = "cert", .name = "batch", .credential = "gpu-2", .batch = true}),
              ca);
  const auto presenting = [this](const mock_vault::KeyPair& identity, const std::string& role) {
    return Env{{"NCCL_ENV_VAULT_AUTH", "cert"},
               {"NCCL_ENV_VAULT_ROLE", role},
               {"VAULT_CLIENT_CERT", dir_.Write("client.pem", identity.certificate_pem)},
               {"VAULT_CLIENT_KEY", dir_.Write("client.key", identity.key_pem)}};
  };
  ExpectServiceLogin(presenting(ca.Issue("gpu-1"), "node"), "cert");
  ExpectServiceLogin(presenting(ca.Issue("gpu-1"), ""), "cert");
  ExpectBatchLogin(presenting(ca.Issue("gpu-2"), "batch"), "cert");
  ExpectRefusedOnce(presenting(ca.Issue("gpu-1"), "batch"), "failed to match", "PRIVATE KEY");
  ExpectRefusedOnce(presenting(mock_vault::CertificateAuthority().Issue("gpu-1"), "node"),
                    "failed to match", "PRIVATE KEY");
}

TEST_F(RealLogin, Kubernetes) {
  REQUIRE_PEER(kKubernetesPeer);
  const RealKubernetes cluster;
  const std::string jwt =
      AddKubernetesRole(*vault_, Reader({.method = "kubernetes", .name = "job"}), cluster);
  const Env pod = LoginBy("kubernetes", "job", jwt);
  ExpectServiceLogin(pod, "kubernetes");
  vault_->Api("POST", "auth/kubernetes/role/job", R"({"token_type":"batch"})");
  ExpectBatchLogin(pod, "kubernetes");

  const std::string other = cluster.IssueToken("vault", "reviewer");
  ExpectRefusedOnce(LoginBy("kubernetes", "job", other), "not authorized", other.substr(0, 16));
  ExpectRefusedOnce(LoginBy("kubernetes", "other", jwt), "invalid role name", jwt.substr(0, 16));

  // Only the API server can tell that this one's signature belongs to another token.
  const std::string mixed = jwt.substr(0, jwt.rfind('.')) + other.substr(other.rfind('.'));
  ExpectRefusedOnce(LoginBy("kubernetes", "job", mixed), "permission denied", jwt.substr(0, 16));
}

}  // namespace test_support::login
