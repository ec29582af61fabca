#include <gmock/gmock.h>

#include <set>

#include "real/support/peers.h"
#include "real/support/real_vault.h"

namespace test_support {
namespace {

using testing::HasSubstr;

constexpr char kNcclVault[] = BUILD_DIR "/bin/nccl-vault";

// The token has the shipped policy for writers, and the mount requires check-and-set.
class RealApply : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    vault_ = std::make_unique<RealVault>();
    vault_->WritePolicy("nccl-write", ReadWholeFile(SOURCE_DIR "/deploy/vault/nccl-write.hcl"));
    vault_->SetMaxVersions("secret/nccl", 100);
    vault_->RequireCas("secret");
    env_ = With(vault_->ClientEnv(vault_->CreateTokenWithPolicy("nccl-write")),
                {{"NCCL_CONF_FILE", "/dev/null"}});
  }

  Finished Apply(const std::string& text, const std::string& path = "secret/nccl",
                 const Env& changes = {}) const {
    return RunProcess({kNcclVault, "apply", "--yes", "-", path}, With(env_, changes), text);
  }

  std::unique_ptr<RealVault> vault_;
  Env env_;
};

TEST_F(RealApply, SaysWhenVaultStartsToDropVersions) {
  vault_->SetMaxVersions("secret/nccl", 0);
  const auto apply = [&](int version) {
    return Apply("NCCL_IB_TIMEOUT=" + std::to_string(version)).err;
  };
  for (int version = 1; version <= 10; ++version) EXPECT_EQ(apply(version), "");
  EXPECT_THAT(apply(11), HasSubstr("Vault has dropped secret/nccl@1,"));
  vault_->SetMaxVersions("secret/nccl", 100);
  EXPECT_EQ(apply(12), "");
}

TEST_F(RealApply, KeepsTheEntriesOfTheNewestLiveVersion) {
  ASSERT_EQ(Apply("NCCL_ALGO=Ring\nMY_KEY=a").status, 0);
  ASSERT_EQ(Apply("NCCL_ALGO=Tree").status, 0);
  vault_->Delete("secret/nccl", 2);
  EXPECT_THAT(Apply("NCCL_PROTO=LL").err, HasSubstr("lacks (NCCL_ALGO)"));
  ASSERT_EQ(RunProcess({kNcclVault, "apply", "--yes", "--keep", "-"}, env_, "NCCL_PROTO=LL").status,
            0);
  EXPECT_EQ(RunProcess({kNcclVault, "exec", "--", "printenv", "NCCL_ALGO", "NCCL_PROTO", "MY_KEY"},
                       With(env_, {{"NCCL_ENV_VAULT_EXPORT", "MY_KEY"}}))
                .out,
            "Ring\nLL\na\n");
}

TEST_F(RealApply, TwentyAtOnceLoseNoWriteThatWasReported) {
  std::set<std::string> waiting;
  for (int writer = 0; writer < 20; ++writer) waiting.insert("KEY_" + std::to_string(writer));
  int done = 0;
  int refused = 0;
  // Those that were refused try again, as their users would.
  while (!waiting.empty()) {
    std::map<std::string, Process> runs;
    for (const std::string& name : waiting)
      runs.try_emplace(name, std::vector<std::string>{kNcclVault, "apply", "--yes", "-"}, env_,
                       name + "=1");
    for (auto& [name, process] : runs) {
      const Finished run = process.Wait();
      ASSERT_THAT(run.out + run.err,
                  HasSubstr(run.status == 0 ? "\nwrote secret/nccl@" : "is someone else's"));
      ++(run.status == 0 ? done : refused);
      if (run.status == 0) waiting.erase(name);
    }
    FlatJson stored = vault_->Api("GET", "secret/data/nccl");
    ASSERT_EQ(stored["data.metadata.version"], std::to_string(done));
    for (int writer = 0; writer < 20; ++writer) {
      const std::string name = "KEY_" + std::to_string(writer);
      ASSERT_NE(stored.contains("data.data." + name), waiting.contains(name)) << name;
    }
  }
  std::cout << done << " writes were done, and " << refused << " were refused\n";
}

TEST_F(RealApply, ThePagesPipelineAppliesACommitAndItsRevert) {
  const std::string page = ReadWholeFile(SOURCE_DIR "/docs/changing.md");
  const size_t start = page.find("```sh\n", page.find("## Let a pipeline")) + 6;
  const TempDir clone;
  const std::string pipeline =
      clone.Write(".pipeline", page.substr(start, page.find("```", start) - start));
  const auto commit_as = [&](const std::string& writer, const std::string& change) {
    const std::string token =
        vault_
            ->Api("POST", "auth/token/create",
                  R"({"policies":["nccl-write"],"display_name":")" + writer + R"("})")
            .at("auth.client_token");
    const Finished run = RunProcess(
        {"bash", "-ec",
         R"(cd "$0"; git init -q; git config user.name ci; git config user.email ci@example.org
          eval "$1"; git add site.conf; git commit -qm change; . "$2")",
         clone.path(), change, pipeline},
        With(env_, {{"VAULT_TOKEN", token}, {"PATH", BUILD_DIR "/bin:/usr/bin:/bin"}}));
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    return RunProcess({kNcclVault, "show", "--reveal"}, env_).out;
  };
  const auto values = [](const std::string& shown) {
    return RunProcess({"awk", "{print $1, $NF}"}, {}, shown).out;
  };
  const std::string first = values(commit_as("first", "echo NCCL_IB_TIMEOUT=22 >site.conf"));
  EXPECT_THAT(commit_as("first", "echo UCX_TLS=bad >>site.conf"), HasSubstr("bad"));
  EXPECT_EQ(values(commit_as("second", "git revert --no-commit HEAD")), first);

  EXPECT_THAT(RunProcess({kNcclVault, "history"}, env_).out,
              testing::ContainsRegex(
                  "@3 [^\n]* by token-second\n.*-UCX_TLS=bad\n.*@2 [^\n]* by token-first\n"));
  const Env reader =
      With(env_, {{"VAULT_TOKEN", vault_->CreateToken({.readable = {"secret/data/nccl"}})}});
  const Finished unnamed = RunProcess({kNcclVault, "history", "--json"}, reader);
  EXPECT_EQ(unnamed.err, "");
  EXPECT_EQ(RunProcess({"jq", "-cj", "[.versions[].by]"}, {}, unnamed.out).out, "[null,null,null]");
}

TEST_F(RealApply, AVersionThatVaultWillDeleteIsAFinding) {
  vault_->Api("POST", "secret/metadata/nccl", R"({"delete_version_after":"1h"})");
  EXPECT_THAT(Apply("NCCL_NET=IB").err, HasSubstr("[will-expire]"));
  EXPECT_THAT(RunProcess({kNcclVault, "check"}, env_).out, HasSubstr("[will-expire]"));
}

TEST_F(RealApply, CreatesRefusesAndListsAsUnderTheMock) {
  EXPECT_THAT(Apply("[gpu:*H100*]\nNCCL_NET=<a&b>").out, HasSubstr("wrote secret/nccl@1"));
  EXPECT_THAT(Apply("[gpu:*H100*]\nNCCL_NET=<a&b>").out, HasSubstr("nothing was written"));
  vault_->Delete("secret/nccl", 1);
  EXPECT_THAT(Apply("NCCL_NET=IB").out, HasSubstr("wrote secret/nccl@2"));

  const Env reader = {{"VAULT_TOKEN", vault_->CreateToken({.readable = {"secret/data/nccl"}})}};
  EXPECT_THAT(Apply("NCCL_NET=Socket", "secret/nccl", reader).err,
              testing::AllOf(HasSubstr("may not write"), HasSubstr("still holds version 2")));
  EXPECT_THAT(RunProcess({kNcclVault, "history"}, With(env_, reader)).out,
              HasSubstr("--- secret/nccl@1 (deleted)\n+++ secret/nccl@2\n+NCCL_NET=IB\n"));
  vault_->Mount("old", 1);
  EXPECT_THAT(Apply("A=1", "old/nccl", {{"VAULT_TOKEN", vault_->root_token()}}).err,
              HasSubstr("KV v1"));
}

}  // namespace
}  // namespace test_support
