#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

using KvTest = MockTest;

TEST_F(KvTest, TheUsualReadIsOneRequest) {
  const std::string token = vault.CreateToken({.readable = {"secret/data/nccl"}, .uses = 1});
  const Result<Snapshot> snapshot = LoadWith({{"VAULT_TOKEN", token}, {"VAULT_NAMESPACE", "a/b"}});
  ASSERT_THAT(snapshot, Loads(stored));
  EXPECT_EQ(PathsOf(snapshot), "secret/nccl@1");
  const std::vector<mock_vault::Request> requests = vault.requests();
  ASSERT_THAT(requests, SizeIs(1));
  EXPECT_EQ(requests[0].target, "/v1/secret/data/nccl");
  EXPECT_EQ(requests[0].headers.at("x-vault-request"), "true");
  EXPECT_EQ(requests[0].headers.at("x-vault-namespace"), "a/b");
}

TEST_F(KvTest, StraySlashesAndTheApiFormCostNothing) {
  EXPECT_THAT(LoadPath("/secret//nccl/", {{"VAULT_ADDR", vault.address() + "/"}}), Loads(stored));
  EXPECT_THAT(LoadPath("secret/data/nccl"), Loads(stored));
  EXPECT_THAT(TakeTargets(), ElementsAre("/v1/secret/data/nccl", "/v1/secret/data/nccl"));
}

TEST_F(KvTest, APathStaysText) {
  vault.Put("secret/a b#c?d%2F+\u00e9", stored);
  EXPECT_THAT(LoadPath("secret/a b#c?d%2F+\u00e9"), Loads(stored));
}

TEST_F(KvTest, ReadsASecretWhoseNameStartsWithData) {
  vault.Put("secret/data/x", stored);
  EXPECT_THAT(LoadPath("secret/data/x"), Loads(stored));
  EXPECT_THAT(LoadPath("data/x", {{"NCCL_ENV_VAULT_MOUNT", "secret"}}), Loads(stored));
}

TEST_F(KvTest, FindsOtherLayoutsWithALeastPrivilegeToken) {
  vault.Mount("teams/ml", 2);
  vault.Mount("old", 1);
  vault.Put("teams/ml/nccl", stored);
  vault.Put("old/nccl", stored);
  const Env env = {
      {"VAULT_TOKEN", vault.CreateToken({.readable = {"teams/ml/data/nccl", "old/nccl"}})}};
  EXPECT_THAT(LoadPath("teams/ml/nccl", env), Loads(stored));
  EXPECT_THAT(TakeTargets(),
              ElementsAre("/v1/teams/data/ml/nccl", "/v1/sys/internal/ui/mounts/teams/ml/nccl",
                          "/v1/teams/ml/data/nccl"));
  EXPECT_THAT(LoadPath("teams/ml/data/nccl", env), Loads(stored));
  EXPECT_EQ(PathsOf(LoadPath("old/nccl", env)), "old/nccl");
}

TEST_F(KvTest, AsksNothingWhenTheLayoutIsGiven) {
  vault.Mount("teams/old", 1);
  vault.Put("teams/old/nccl", stored);
  const Env env = {{"NCCL_ENV_VAULT_MOUNT", "/teams/old/"}, {"NCCL_ENV_VAULT_KV_VERSION", "1"}};
  EXPECT_THAT(LoadPath("nccl", env), Loads(stored));
  EXPECT_THAT(LoadPath("none", env), FailsWith(ErrorKind::kNotFound, "no such secret"));
  EXPECT_THAT(TakeTargets(), ElementsAre("/v1/teams/old/nccl", "/v1/teams/old/none"));
}

TEST_F(KvTest, DoesNotMistakeAVersionOneSecretForTheVersionTwoShape) {
  vault.Mount("old", 1);
  vault.Put("old/nccl", {{"data", "a"}, {"metadata", "b"}});
  vault.PutRaw("old/data/nccl", R"({"data":{"WRONG":"1"},"metadata":{"version":3}})");
  EXPECT_THAT(LoadPath("old/nccl"), Loads(Env{{"data", "a"}, {"metadata", "b"}}));
}

TEST_F(KvTest, SaysWhenAWrongGuessSpentTheToken) {
  vault.Mount("old", 1);
  vault.Put("old/nccl", stored);
  const std::string token = vault.CreateToken({.readable = {"old/nccl"}, .uses = 1});
  EXPECT_THAT(LoadPath("old/nccl", {{"VAULT_TOKEN", token}}),
              FailsWith(ErrorKind::kRefused, "used up the token"));
}

TEST_F(KvTest, APinIsDecimal) {
  for (int version = 2; version <= 11; ++version) {
    vault.Put("secret/nccl", {{"V", std::to_string(version)}});
  }
  EXPECT_THAT(LoadPath("secret/nccl@010"), Loads(Env{{"V", "10"}}));
  EXPECT_THAT(LoadPath("secret/nccl@1"), FailsWith(ErrorKind::kNotFound, "max_versions"));
}

TEST_F(KvTest, APinIsNeverServedAnotherVersion) {
  vault.Mount("old", 1);
  vault.Put("old/nccl", stored);
  EXPECT_THAT(LoadPath("old/nccl@1"), FailsWith(ErrorKind::kSettings, "KV v1"));
  vault.AddFault({.body = R"({"data":{"data":{},"metadata":{"version":2,
                             "created_time":"2026-01-01T00:00:00Z"}}})"});
  EXPECT_THAT(LoadPath("secret/nccl@1"), FailsWith(ErrorKind::kBadReply, "not the pinned one"));
}

TEST_F(KvTest, OutwaitsAStandbyThatLacksAFreshPin) {
  clock.on_sleep = [this] {
    if (clock.now >= 2s) vault.Put("secret/nccl", {{"V", "fresh"}});
  };
  EXPECT_THAT(LoadPath("secret/nccl@2"), Loads(Env{{"V", "fresh"}}));
  clock = {};
  EXPECT_THAT(LoadPath("secret/nccl@99"), FailsWith(ErrorKind::kNotFound, "version 99"));
  EXPECT_LE(clock.now, 3s);
  clock = {};
  vault.Delete("secret/nccl", 1);
  EXPECT_THAT(LoadPath("secret/nccl@1"), FailsWith(ErrorKind::kNotFound, "was deleted"));
  EXPECT_THAT(LoadPath("secret/none"), FailsWith(ErrorKind::kNotFound, "no such secret"));
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(KvTest, OutwaitsAMountThatIsBeingUpgraded) {
  const Fault upgrading = {
      .status = 400,
      .body = R"({"errors":["Upgrading from non-versioned to versioned data."]})",
      .times = 3};
  vault.AddFault(upgrading);
  EXPECT_THAT(LoadWith(), Loads(stored));
  vault.AddFault(upgrading);
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "1"}}),
              FailsWith(ErrorKind::kUnavailable, "being upgraded"));
}

TEST_F(KvTest, FindsAMountHoweverVaultNamesItsNamespace) {
  vault.Mount("ml/secret", 2);
  vault.Put("ml/secret/nccl", stored);
  for (const std::string named :
       {"admin/ml/secret/", "org/admin/ml/secret/", "ml/secret/", "secret/"}) {
    vault.AddFault({.kind = Fault::kPass});
    vault.AddFault({.body = R"({"data":{"options":{"version":"2"},"path":")" + named + "\"}}"});
    EXPECT_THAT(LoadPath("ml/secret/nccl"), Loads(stored)) << named;
  }
}

TEST_F(KvTest, TellsDeletedFromDestroyedFromDueForDeletion) {
  vault.Delete("secret/nccl", 1);
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kNotFound, "version 1 of the secret was deleted"));
  vault.Destroy("secret/nccl", 1);
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kNotFound, "destroyed"));
  vault.SetDeleteAfter("secret/nccl", 1h);
  vault.Put("secret/nccl", {});
  EXPECT_THAT(LoadWith(), Loads(Env{}));
}

TEST_F(KvTest, ExplainsEachRefusal) {
  // The last two are redacted out of Vault's own words.
  for (const char* token : {"hvs.wrong", "invalid", "token"}) {
    EXPECT_THAT(LoadWith({{"VAULT_TOKEN", token}}),
                FailsWith(ErrorKind::kRefused, "token from VAULT_TOKEN is wrong, expired"));
    EXPECT_THAT(TakeTargets(), SizeIs(1)) << token;
  }
  EXPECT_THAT(LoadWith({{"VAULT_TOKEN", ""}}), FailsWith(ErrorKind::kRefused, "no token was sent"));
  EXPECT_FALSE(vault.requests().at(0).headers.contains("x-vault-token"));
  EXPECT_THAT(LoadWith({{"VAULT_TOKEN", vault.CreateToken({.readable = {"secret/data/other"}})}}),
              FailsWith(ErrorKind::kRefused, "policy"));
  EXPECT_THAT(LoadPath("secret/none"), FailsWith(ErrorKind::kNotFound, "no such secret"));
  EXPECT_THAT(LoadPath("none/nccl"), FailsWith(ErrorKind::kNotFound, "no such mount"));
}

}  // namespace
}  // namespace env_vault
