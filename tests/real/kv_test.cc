// The plugin, in a process of its own, reads real Vault's KV engines.

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>

#include "mock-vault/certificates.h"
#include "nccl/types.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Env SecretAt(const std::string& path) { return {{"NCCL_ENV_VAULT_PATH", path}}; }

// Starting Vault takes a while, so each test covers a family of cases.
class RealKv : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    vault_ = std::make_unique<RealVault>();
    settings_ = vault_->ClientEnv(vault_->root_token());
  }

  void Put(const std::string& path, const std::string& algo) {
    vault_->Put(path, {{"NCCL_ALGO", algo}});
  }

  // Settings with a token that may read `api_path` and do nothing else.
  Env ReaderOf(const std::string& api_path, int uses = 0) {
    return {{"VAULT_TOKEN", vault_->CreateToken({.readable = {api_path}, .uses = uses})}};
  }

  void ExpectLoads(const Env& changes, const std::string& algo) {
    SCOPED_TRACE(testing::PrintToString(changes));
    const PluginRun run = RunPlugin(With(settings_, changes), {"NCCL_ALGO"});
    EXPECT_EQ(run.init, ncclSuccess);
    EXPECT_EQ(run.log, "");
    EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", algo}}));
  }

  // With and without REQUIRED: one line that matches `cause`, and nothing applied.
  void ExpectFails(const Env& changes, const std::string& cause,
                   ncclResult_t when_required = ncclInvalidUsage) {
    for (const bool required : {false, true}) {
      Env env = With(settings_, changes);
      env["NCCL_ALGO"] = "from the environment";
      env["NCCL_ENV_VAULT_REQUIRED"] = required ? "1" : "0";
      SCOPED_TRACE(testing::PrintToString(env));
      const PluginRun run = RunPlugin(env, {"NCCL_ALGO"});
      EXPECT_EQ(run.init, required ? when_required : ncclSuccess);
      EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "from the environment"}}));
      EXPECT_THAT(run.log, ContainsRegex("ncclEnvVault could not read [^:]*: .*(" + cause + ")"));
      EXPECT_EQ(std::count(run.log.begin(), run.log.end(), '\n'), 1) << run.log;
      EXPECT_THAT(run.log, Not(HasSubstr(env.at("VAULT_TOKEN"))));
    }
  }

  std::unique_ptr<RealVault> vault_;
  Env settings_;
  TempDir dir_;
};

TEST_F(RealKv, TheRecipeWorksAndGrantsNothingMore) {
  const std::string recipe = SOURCE_DIR "/deploy/vault/";
  ASSERT_EQ(vault_->Cli({"kv", "put", "secret/nccl", "@" + recipe + "nccl.json"}).status, 0);
  ASSERT_EQ(vault_->Cli({"policy", "write", "nccl-read", recipe + "nccl-read.hcl"}).status, 0);
  settings_["VAULT_TOKEN"] = vault_
                                 ->Cli({"token", "create", "-field=token", "-policy=nccl-read",
                                        "-no-default-policy", "-type=batch", "-ttl=24h"})
                                 .out;

  const PluginRun run = RunPlugin(settings_, {"NCCL_IB_TIMEOUT", "NCCL_SOCKET_IFNAME"});
  EXPECT_EQ(run.values, (Env{{"NCCL_IB_TIMEOUT", "22"}, {"NCCL_SOCKET_IFNAME", "^docker,lo"}}));
  EXPECT_EQ(run.log, "");

  Put("secret/other", "Ring");
  ExpectFails(SecretAt("secret/other"), "policy");
  EXPECT_THAT(RunProcess({PeerPath(kVaultPeer), "kv", "put", "secret/nccl", "A=1"}, settings_).err,
              HasSubstr("permission denied"));
}

TEST_F(RealKv, AddressesAndPathsAsPeopleTypeThem) {
  Put("secret/nccl", "Ring");
  ExpectLoads({{"VAULT_ADDR", settings_.at("VAULT_ADDR") + "/"}}, "Ring");
  ExpectLoads(SecretAt("/secret//nccl/"), "Ring");
  ExpectLoads(SecretAt("secret/data/nccl"), "Ring");
  ExpectLoads({{"NCCL_ENV_VAULT_MOUNT", "secret/"}, {"NCCL_ENV_VAULT_PATH", "nccl"}}, "Ring");
  for (const std::string path :
       {"secret/team a/job one", "secret/a#b?c=d%20e%", "secret/größe+1"}) {
    Put(path, path);
    ExpectLoads(SecretAt(path), path);
  }
}

TEST_F(RealKv, ValuesArriveAsTheyWereStored) {
  for (const std::string value : {"a&b<c>", "\"quoted\" back\\slash", "two\nlines\t", "é😀", ""}) {
    Put("secret/nccl", value);
    ExpectLoads({}, value);
  }
  vault_->PutRaw("secret/nccl", R"({"NCCL_ALGO": "Ring", "NCCL_IB_TIMEOUT": 22})");
  ExpectFails({}, "NCCL_IB_TIMEOUT.*quot");
}

TEST_F(RealKv, TokensAsPeopleKeepThem) {
  Put("secret/nccl", "Ring");
  const std::string token = ReaderOf("secret/data/nccl").at("VAULT_TOKEN");
  for (const std::string& text : {token, token + "\n", "\xEF\xBB\xBF" + token + "\r\n"}) {
    ExpectLoads({{"VAULT_TOKEN", text}}, "Ring");
    ExpectLoads({{"VAULT_TOKEN", ""}, {"NCCL_ENV_VAULT_TOKEN_FILE", dir_.Write("token", text)}},
                "Ring");
  }

  const Env single_use = ReaderOf("secret/data/nccl", /*uses=*/1);
  ExpectLoads(single_use, "Ring");
  ExpectFails(single_use, "token");
}

TEST_F(RealKv, FindsEachLayoutWithATokenThatMayReadOnlyTheSecret) {
  vault_->Mount("old", 1);
  vault_->Mount("teams/old", 1);
  vault_->Mount("teams/new", 2);
  for (const auto& [path, api_path] : Env{{"old/nccl", "old/nccl"},
                                          {"teams/old/nccl", "teams/old/nccl"},
                                          {"teams/new/nccl", "teams/new/data/nccl"}}) {
    Put(path, path);
    ExpectLoads(SecretAt(path), path);
    ExpectLoads(With(SecretAt(path), ReaderOf(api_path)), path);
  }

  const Env layout = {{"NCCL_ENV_VAULT_MOUNT", "teams/old"},
                      {"NCCL_ENV_VAULT_PATH", "nccl"},
                      {"NCCL_ENV_VAULT_KV_VERSION", "1"}};
  ExpectLoads(With(layout, ReaderOf("teams/old/nccl", /*uses=*/1)), "teams/old/nccl");
  ExpectFails(SecretAt("old/nccl@1"), "KV v1");
  ExpectFails(SecretAt("old/missing"), "no such secret");
}

TEST_F(RealKv, VersionsAndPins) {
  vault_->SetDeleteAfter("secret/nccl", std::chrono::hours(24));
  for (const char* algo : {"first", "second", "third"}) Put("secret/nccl", algo);
  ExpectLoads({}, "third");
  ExpectLoads(SecretAt("secret/nccl@2"), "second");
  ExpectFails(SecretAt("secret/nccl@9"), "version");

  vault_->Delete("secret/nccl", 3);
  vault_->Destroy("secret/nccl", 1);
  ExpectFails({}, "deleted");
  ExpectFails(SecretAt("secret/nccl@1"), "destroyed");
  ExpectLoads(SecretAt("secret/nccl@2"), "second");
  EXPECT_EQ(RunPlugin(With(settings_, SecretAt("secret/nccl@3"))).init, ncclInvalidUsage)
      << "a pin turns REQUIRED on";
}

TEST_F(RealKv, ATokenThatIsCutOffAnywhereIsBlamed) {
  const std::string token =
      vault_->Cli({"token", "create", "-type=batch", "-policy=default", "-field=token"}).out;
  ASSERT_GT(token.size(), 100U);
  for (size_t size = 1; size < 64; ++size) {
    const PluginRun run = RunPlugin(
        With(settings_, {{"VAULT_TOKEN", token.substr(0, size)}, {"VAULT_MAX_RETRIES", "0"}}), {});
    EXPECT_THAT(run.log, HasSubstr("the token from VAULT_TOKEN is ")) << size;
  }
}

TEST_F(RealKv, APinHoldsInEitherSpellingOnAMountOfSeveralSegments) {
  vault_->Mount("teams/ml", 2);
  for (const char* value : {"pinned", "newest"}) vault_->Put("teams/ml/nccl", {{"A", value}});
  for (const auto& [path, pin] :
       Env{{"teams/ml/nccl", "teams/ml/data/nccl@1"}, {"teams/ml/data/nccl", "teams/ml/nccl@1"}}) {
    const Env env = With(SecretAt(path), {{"NCCL_ENV_VAULT_PINNED", pin}});
    EXPECT_EQ(RunPlugin(With(settings_, env), {"A"}).values, (Env{{"A", "pinned"}}));
  }
}

TEST_F(RealKv, EachRefusalNamesItsCause) {
  Put("secret/nccl", "Ring");
  const Env short_lived = {{"VAULT_TOKEN", vault_->CreateToken({.readable = {"secret/data/nccl"},
                                                                .ttl = std::chrono::seconds(1)})}};
  ExpectFails({{"VAULT_TOKEN", "not-a-real-one"}}, "invalid");
  ExpectFails(SecretAt("secret/missing"), "no such secret");
  ExpectFails(SecretAt("nowhere/nccl"), "mount");
  ExpectFails({{"VAULT_CACERT", dir_.Write("ca.pem", mock_vault::CertificateAuthority().pem())}},
              "not trusted");

  // The same socket, under a name that its certificate does not list.
  ExpectFails({{"VAULT_ADDR", "https://[::ffff:127.0.0.1]:" + std::to_string(vault_->port())}},
              "host name");

  ASSERT_TRUE(WaitUntil([&] { return !RunPlugin(With(settings_, short_lived)).log.empty(); }));
  ExpectFails(short_lived, "expired");

  vault_->SetSealed(true);
  ExpectFails({{"VAULT_MAX_RETRIES", "1"}}, "sealed", ncclSystemError);
}

TEST(RealPin, NamesOtherDataAfterItsMetadataWasDeleted) {
  REQUIRE_PEER(kVaultPeer);
  const RealVault vault;
  const Env env = With(vault.ClientEnv(vault.root_token()),
                       {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1"}, {"VAULT_MAX_RETRIES", "0"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}});
  vault.Api("DELETE", "secret/metadata/nccl");
  EXPECT_THAT(RunPlugin(env).log, HasSubstr("no such secret"));
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  EXPECT_EQ(RunPlugin(env, {"NCCL_ALGO"}).values, (Env{{"NCCL_ALGO", "Tree"}}));
}

}  // namespace
}  // namespace test_support
