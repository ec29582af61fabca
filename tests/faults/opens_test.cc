// Each system call that opens something fails in turn. The job then gets what it would have got, or
// is told the true cause.

#include "cli/mirror_fixture.h"
#include "faults/failing_calls.h"

// The sanitizers need descriptors of their own.
#ifndef ENV_VAULT_SANITIZED
namespace test_support {
namespace {

class FailingOpens : public MirrorTest {
 protected:
  FailingOpens() {
    vault.Put("secret/job", {{"NCCL_ALGO@tag:node", "Ring"}, {"NCCL_PROTO@gpu:none", "LL"}});
  }

  void Sweep(std::vector<std::string> command, const Env& changes) const {
    const Env env = CommandEnv(
        With({{"NCCL_CONF_FILE", folder.Write("nccl.conf", "NCCL_ENV_VAULT_FACTS=tag:node\n")},
              {"NCCL_ENV_VAULT_FACTS", "tag:user"},
              {"NCCL_ENV_VAULT_PATH", "secret/job"},
              {"NCCL_ENV_VAULT_REQUIRED", "1"},
              {"VAULT_MAX_RETRIES", "0"}},
             changes));
    const Finished clean = RunProcess(command, env);
    ASSERT_THAT(clean, Prints(HasSubstr("Ring")));
    command.insert(command.begin(), {kFailingCalls, "opens", ""});
    int named = 0;
    for (int call = 1;; ++call) {
      command[2] = std::to_string(call);
      const Finished run = RunProcess(command, env);
      if (run.status == kNoSeccomp) GTEST_SKIP() << run.err;
      if (run.status == kNoSuchCall) break;
      // The loader fails before any of our code runs, and has only a number for the cause.
      const bool is_loaders = run.err.find("cannot open shared object file") != std::string::npos &&
                              run.err.find("nccl-vault: ") != 0;
      if (is_loaders || (run.out == clean.out && run.err == clean.err)) continue;
      EXPECT_THAT(run.err, HasSubstr("Too many open files")) << "call " << call << ": " << run.out;
      ++named;
    }
    EXPECT_GE(named, 4);
  }

  const std::vector<std::string> rank = {kPluginHost, kPlugin, "init", "get:NCCL_ALGO"};
};

TEST_F(FailingOpens, OfThePlugin) {
  folder.Write("certs/ca.pem", vault.ca().pem());
  folder.Write(".vault-token", mock_vault::Server::kRootToken);
  Sweep(rank, {{"VAULT_CACERT", ""},
               {"VAULT_CAPATH", folder.Path("certs")},
               {"VAULT_TOKEN", ""},
               {"HOME", folder.path()},
               {"NCCL_ENV_VAULT_CACHE_DIR", "cache"},
               {"NCCL_ENV_VAULT_REPORT", "records"}});
}

TEST_F(FailingOpens, OfALauncherAndItsRank) {
  std::vector<std::string> command = {kCommand, "exec", "--plugin",   "--",
                                      "env",    "-u",   "VAULT_TOKEN"};
  command.insert(command.end(), rank.begin(), rank.end());
  Sweep(command, {});
}

TEST_F(FailingOpens, OfAReadOfTheMirror) {
  ASSERT_EQ(Sync("0", {{"NCCL_ENV_VAULT_PATH", "secret/job"}}).status, 0);
  Sweep(rank, {{"NCCL_ENV_VAULT_MIRROR", mirror}});
}

TEST_F(FailingOpens, OfExplain) {
  ASSERT_THAT(RunSteps({"init"}, {{"NCCL_ENV_VAULT_REPORT", folder.Path("records")}}),
              Prints("init 0\n"));
  Sweep({kCommand, "explain", folder.Path("records")}, {});
}

}  // namespace
}  // namespace test_support
#endif
