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

TEST_F(RealApply, CreatesRefusesAndListsAsUnderTheMock) {
  EXPECT_THAT(Apply("[gpu:*H100*]\nNCCL_NET=<a&b>").out, HasSubstr("wrote secret/nccl@1"));
  EXPECT_THAT(Apply("[gpu:*H100*]\nNCCL_NET=<a&b>").out, HasSubstr("nothing was written"));
  vault_->Delete("secret/nccl", 1);
  EXPECT_THAT(Apply("NCCL_NET=IB").out, HasSubstr("wrote secret/nccl@2"));

  const Env reader = {{"VAULT_TOKEN", vault_->CreateToken({.readable = {"secret/data/nccl"}})}};
  EXPECT_THAT(Apply("A=1", "secret/nccl", reader).err,
              testing::AllOf(HasSubstr("may not write"), HasSubstr("still holds version 2")));
  EXPECT_THAT(RunProcess({kNcclVault, "history"}, With(env_, reader)).out,
              HasSubstr("--- secret/nccl@1 (deleted)\n+++ secret/nccl@2\n+NCCL_NET=IB\n"));
  vault_->Mount("old", 1);
  EXPECT_THAT(Apply("A=1", "old/nccl", {{"VAULT_TOKEN", vault_->root_token()}}).err,
              HasSubstr("KV v1"));
}

}  // namespace
}  // namespace test_support
