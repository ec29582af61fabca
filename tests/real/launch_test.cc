// The README's line with real torchrun, and hand-overs on several nodes.

#include <deque>

#include "real/launch_fixture.h"

namespace test_support {
namespace {

using testing::HasSubstr;

constexpr char kTorchrun[] = "torch/bin/torchrun";

// torchrun runs in a network with loopback alone, so its ranks could not reach Vault if they tried.
class RealTorchrun : public RealLaunch {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kTorchrun);
    RealLaunch::SetUp();
    if (IsSkipped()) return;
    network_.emplace(std::vector<std::string>{
        "unshare", "--map-root-user", "--net", "--uts", "sh", "-c",
        "hostname localhost && PATH=$PATH:/sbin ip link set lo up && echo up && exec sleep 600"});
    ASSERT_TRUE(WaitUntil([&] { return !network_->Out().empty() || !network_->Running(); }));
    if (!network_->Running() && !PeersAreRequired()) GTEST_SKIP() << network_->Err();
    WriteProgram("bin/torchrun", "#!/bin/sh\nexec nsenter --target " +
                                     std::to_string(network_->pid()) +
                                     " --user --preserve-credentials --net --uts '" +
                                     PeerPath(kTorchrun) + "' \"$@\"\n");
    dir_.Write("train.py", R"(import os, shlex
if os.environ["RANK"] == "7":
    os.environ["NCCL_COMM_ID"] = "127.0.0.1:7777"
command = shlex.split(")" + NcclRank() +
                               R"(")
os.execv(command[0], command)
)");
  }

  std::vector<std::string> Node(int rank) const {
    return Bash(
        "exec nccl-vault exec --plugin -- torchrun --nnodes 2 --nproc-per-node 2 "
        "--master-addr 127.0.0.1 --node-rank " +
        std::to_string(rank) + " train.py");
  }

 private:
  std::optional<Process> network_;
};

TEST_F(RealTorchrun, TheReadmesLineMakesOneRequestForEightRanks) {
  PutPort(23456);
  vault_->MarkAuditLog();
  const Env env = JobEnv({{"VAULT_TOKEN", vault_->root_token()}});
  const Finished job =
      RunProcess(Bash(DocumentedLine("README.md", "nccl-vault exec --plugin -- torchrun")), env);
  ASSERT_EQ(job.status, 0) << job.out << job.err;
  EXPECT_EQ(Count(job.out, "127.0.0.1:23456"), 7) << job.out;
  EXPECT_EQ(Count(job.out, "127.0.0.1:7777"), 1) << "the program's own value";
  EXPECT_THAT(vault_->AuditedRequests(), testing::ElementsAre(kRead));
  EXPECT_THAT(RunProcess(Bash("nccl-vault explain"), env).out,
              HasSubstr("rank 7 had another NCCL_COMM_ID"));
}

TEST_F(RealTorchrun, TwoNodesThatCannotCompareStopAfterAnEditWithTheLineThatPinsIt) {
  PutPort(20002);
  const Env env = JobEnv({{"VAULT_TOKEN", vault_->root_token()}, {"NCCL_CUMEM_ENABLE", "0"}});
  Process first(Node(0), env);
  ASSERT_TRUE(WaitUntil([&] { return RunProcess(Bash("ls root/*/*.read")).status == 0; }));
  PutPort(20003);
  const Finished second = RunProcess(Node(1), env);
  const Finished earlier = first.Wait();
  EXPECT_NE(second.status, 0);
  EXPECT_NE(earlier.status, 0);
  EXPECT_EQ(Count(earlier.out + second.out, "address"), 0);
  const std::string line = "with NCCL_ENV_VAULT_PINNED='secret/nccl@3'";
  ASSERT_THAT(second.err, HasSubstr(line));

  const Env pinned = With(env, {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@3"}});
  Process again(Node(0), pinned);
  const std::string out = RunProcess(Node(1), pinned).out;
  EXPECT_EQ(Count(again.Wait().out + out, "127.0.0.1:20003"), 4);
}

TEST_F(RealTorchrun, ExplainJudgesEachRestartAndRerunByItself) {
  PutPort(23456);
  // Rank 1 fails after all have started NCCL. $LOSE names a rank that never does.
  WriteProgram("rank", R"(#!/bin/sh
[ "$RANK" = "$LOSE" ] || NCCL_MAX_NCHANNELS=$((2 + TORCHELASTIC_RESTART_COUNT)) )" +
                           NcclRank() + R"(
touch "started.$RANK"
until [ -e started.0 ] && [ -e started.1 ] && [ -e started.2 ]; do sleep 0.1; done
[ "$RANK$TORCHELASTIC_RESTART_COUNT$LOSE" != 10 ]
)");
  const auto run = [&](const char* lost) {
    return RunProcess(
               Bash("rm -f started.*; nccl-vault exec --plugin -- torchrun --nproc-per-node 3 "
                    "--max-restarts 1 --master-addr 127.0.0.1 --no-python ./rank >&2 && nccl-vault "
                    "explain"),
               JobEnv({{"VAULT_TOKEN", vault_->root_token()}, {"LOSE", lost}}))
        .out;
  };
  EXPECT_THAT(run(""), testing::AllOf(testing::StartsWith("ok: "),
                                      HasSubstr("ok: restart 1: all 3 ranks agree")));
  EXPECT_THAT(run("2"),
              testing::StartsWith("FAULT: a job with no name: in run 2, rank 2 left no record"));
}

TEST_F(RealLaunch, SixNodesWithSingleUseSecretIdsStartTheirRanksAfterVaultHasGone) {
  PutPort(23456);
  AddAppRole(*vault_, Reader({.method = "approle",
                              .name = "once",
                              .credential = "spare",
                              .batch = true,
                              .credential_uses = 1}));
  std::deque<Process> nodes;
  vault_->MarkAuditLog();
  const std::string ranks = "for rank in 1 2 3 4 5 6 7 8; do " + NcclRank() + " & done; wait; ";
  WriteProgram("node", "#!/bin/sh\n" + ranks +
                           "echo waiting; until [ -e gone ]; do sleep 0.1; done; " + ranks);
  for (int node = 0; node < 6; ++node) {
    const std::string id =
        vault_->Api("POST", "auth/approle/role/once/secret-id", "{}").at("data.secret_id");
    Process& started = nodes.emplace_back(Bash("exec nccl-vault exec --plugin -- ./node"),
                                          JobEnv(LoginBy("approle", "once", id)));
    ASSERT_TRUE(
        WaitUntil([&] { return Count(started.Out(), "waiting") == 1 || !started.Running(); }));
  }
  EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), "update auth/approle/login"), 6);
  EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), kRead), 6);
  EXPECT_EQ(Load(Direct(LoginBy("approle", "once", "spare"))).init, ncclSuccess)
      << "the role is locked";

  vault_.reset();
  dir_.Write("gone", "");
  for (Process& node : nodes) EXPECT_EQ(Count(node.Wait().out, "127.0.0.1:23456"), 16);
}

TEST_F(RealLaunch, APinDoesNotFollowASecretThatIsMadeAgain) {
  WriteProgram("job",
               "#!/bin/sh\nrm -r root; vault kv metadata delete secret/nccl; "
               "vault kv put secret/nccl NCCL_ALGO=Tree; " +
                   NcclRank());
  const Finished job =
      RunProcess(Bash("PATH+=:'" + PeerPath("vault/bin") + "' nccl-vault exec --plugin -- ./job"),
                 JobEnv({{"VAULT_TOKEN", vault_->root_token()}}));
  EXPECT_THAT(job.out, HasSubstr("result 5"));
  EXPECT_THAT(job.err, HasSubstr("secret/nccl@1 is not the data that the launcher pinned"));
}

}  // namespace
}  // namespace test_support
