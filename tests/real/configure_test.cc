// deploy/vault/configure prepares real Vault.
#include "real/configure_fixture.h"
#include "real/support/front_proxy.h"

namespace test_support::configure {

using mock_vault::JsonObject;

class RealConfigure : public ConfiguredVault {
 protected:
  std::string Read(const std::string& path, const std::string& field) const {
    return vault_->Api("GET", path).at("data." + field);
  }

  std::string Rights(const std::string& token, const std::string& path) const {
    FlatJson reply =
        vault_->Api("POST", "sys/capabilities", JsonObject({{"token", token}, {"path", path}}));
    return reply["capabilities.0"] + reply["capabilities.1"];
  }
};

TEST_F(RealConfigure, RunsTwiceAndGrantsOnlyTheSecret) {
  const std::string role = "auth/approle/role/nccl-slurm";
  ASSERT_THAT(Configure({"--approle"}), Exits(0, role));
  const std::string role_id = Read(role + "/role-id", "role_id");
  const std::string secret_id = vault_->Api("POST", role + "/secret-id", "{}").at("data.secret_id");
  ASSERT_THAT(Configure({"--approle"}), Exits(0, role));

  EXPECT_EQ(Read("secret/metadata/nccl", "current_version"), "1");
  EXPECT_EQ(Read("secret/metadata/nccl", "max_versions"), "100");
  ExpectLoaded(Load(Direct(LoginBy("approle", role_id, secret_id))));

  const std::string login = JsonObject({{"role_id", role_id}, {"secret_id", secret_id}});
  const std::string token =
      vault_->Api("POST", "auth/approle/login", login).at("auth.client_token");
  EXPECT_EQ(ExpectLeastPrivilege(token), 600);
  EXPECT_EQ(Rights(token, "secret/data/nccl"), "read");
  for (const char* path : {"secret/data/other", "secret/data/nccl2", "secret/data/nccl/below",
                           "secret/metadata/nccl", "auth/token/create", "cubbyhole/note"}) {
    EXPECT_EQ(Rights(token, path), "deny") << path;
  }
}

TEST_F(RealConfigure, ReadsLayersAsThePluginDoes) {
  vault_->Mount("team/kv", 2);
  vault_->Mount("old", 1);
  vault_->Put(R"(team/kv/a, "b" $\)", {{"NCCL_PROTO", "LL"}});
  vault_->Put("old/site", {{"NCCL_PROTO", "Simple"}});
  vault_->SetMaxVersions("secret/nccl", 500);
  const std::string layers = R"(team/kv/a\, "b" $\\@1, secret/data/nccl,/old//site)";
  ASSERT_THAT(Configure({"--name=team", "--path", layers + ",secret/later"}), Exits(0, "KV v1"));

  ExpectLoaded(Load(With(vault_->ClientEnv(vault_->CreateTokenWithPolicy("team-read")),
                         {{"NCCL_ENV_VAULT_PATH", layers}})));
  EXPECT_EQ(Read("secret/metadata/nccl", "max_versions"), "500");
  EXPECT_EQ(Read("secret/metadata/later", "max_versions"), "100");
  EXPECT_EQ(Read("secret/metadata/later", "current_version"), "0");
}

TEST_F(RealConfigure, FindsAMountInAChildNamespace) {
  vault_->Mount("ml/secret", 2);
  const FrontProxy enterprise(vault_->address(), vault_->ca_file(), {.names_namespaces = true});
  EXPECT_THAT(Configure({"--path=ml/secret/nccl"},
                        {{"VAULT_ADDR", enterprise.address()}, {"VAULT_NAMESPACE", "admin"}}),
              Exits(0, "reads ml/secret/data/nccl\n"));
  EXPECT_EQ(Read("ml/secret/metadata/nccl", "max_versions"), "100");
}

TEST_F(RealConfigure, ChangesNothingOnBadInput) {
  vault_->MarkAuditLog();
  for (const char* path : {"secret/*", "secret/+/a", "secret/{{identity.entity.id}}", "secret/a,",
                           "secret/a\nb", "secret/../a", R"(secret/a\b)", "nccl", "secret/a@"}) {
    EXPECT_THAT(Configure({"--path", path}), Exits(2, "--path")) << path;
  }
  EXPECT_THAT(Configure({"--kubernetes", "train*/a"}), Exits(2, "NAMESPACE/ACCOUNT"));
  EXPECT_THAT(Configure({"--job-ttl=0"}), Exits(2, "--job-ttl"));
  EXPECT_THAT(Configure({"--path", "--approle"}), Exits(2, "needs a value"));
  EXPECT_THAT(Configure({"--aprole"}), Exits(2, "unknown option"));
  EXPECT_THAT(Configure({"--path=missing/nccl"}), Exits(1, "no mount for missing/nccl"));
  EXPECT_THAT(Configure({"--path=sys/mounts"}), Exits(1, "not a KV mount"));
  EXPECT_THAT(Configure({"--kubernetes=a/b"}), Exits(1, "give --kubernetes-host"));
  EXPECT_THAT(Configure({"--kubernetes=a/b", "--kubernetes-host=https://127.0.0.1:1", "--approle",
                         "--approle-mount=token"}),
              Exits(1, "not approle"));
  EXPECT_THAT(vault_->AuditedRequests(), testing::Each(testing::StartsWith("read ")));
}

}  // namespace test_support::configure
