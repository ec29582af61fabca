#include "host/host_fixture.h"

namespace test_support {
namespace {

class EnvironmentTest : public HostTest {
 protected:
  EnvironmentTest() {
    vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"},
                              {"FI_KEY", "marked"},
                              {"FI_BAD=NAME", "1"},
                              {"NCCL_ENV_PLUGIN", "none"},
                              {"VAULT_ADDR", "elsewhere"},
                              {"VAULT_FORMAT", "json"},
                              {"HTTPS_PROXY", "elsewhere"}});
  }
  Env Found(const std::vector<std::string>& steps, const Env& changes) const {
    return ParsePluginRun(RunSteps(steps, changes)).values;
  }
};

TEST_F(EnvironmentTest, PrecedenceEnvMakesTheSecretDefaults) {
  const Finished host = RunSteps({"init", "get:NCCL_ALGO", "setenv:NCCL_ALGO=", "get:NCCL_ALGO"},
                                 {{"NCCL_ENV_VAULT_PRECEDENCE", "env"}});
  EXPECT_EQ(host.out, "init 0\nvalue \"NCCL_ALGO\" \"Ring\"\nvalue \"NCCL_ALGO\" \"\"\n");
}

TEST_F(EnvironmentTest, GetenvHasTheEntriesThatAreReadAfterInit) {
  const std::vector<std::string> steps = {"init", "getenv:FI_KEY", "getenv:NCCL_ALGO"};
  EXPECT_EQ(Found(steps, {{"FI_KEY", "own"}}), (Env{{"FI_KEY", "marked"}, {"NCCL_ALGO", "Ring"}}));
  Env env = {{"NCCL_ENV_VAULT_EXPORT", "none, FI_*, NCCL_ALG"}, {"FI_KEY", "own"}};
  EXPECT_EQ(Found(steps, env), (Env{{"FI_KEY", "marked"}}));
  env["NCCL_ENV_VAULT_PRECEDENCE"] = "env";
  EXPECT_EQ(Found(steps, env), (Env{{"FI_KEY", "own"}}));
}

// AWS's net plugin sets NCCL_PROTO=simple, if it is unset, where the others could corrupt data.
TEST_F(EnvironmentTest, ALockToUnsetHidesOnlyWhatWasThereAtInit) {
  vault.Put("secret/nccl", {{"NCCL_ENV_LOCKED", "NCCL_PROTO"}});
  for (const char* list : {"", "none"}) {
    const Env env = {{"NCCL_PROTO", "LL"}, {"NCCL_ENV_VAULT_EXPORT", list}};
    EXPECT_EQ(Found({"init", "get:NCCL_PROTO"}, env), Env());
    EXPECT_EQ(Found({"init", "setenv:NCCL_PROTO=simple", "get:NCCL_PROTO"}, env),
              (Env{{"NCCL_PROTO", "simple"}}));
  }
  EXPECT_EQ(Found({"init", "getenv:NCCL_PROTO"}, {{"NCCL_PROTO", "LL"}}), Env());
}

TEST_F(EnvironmentTest, TheTagsOfTheUserAndOfTheConfFileAddUp) {
  vault.Put("secret/nccl", {{"NCCL_ALGO@tag:nodes@tag:users@gpu:users", "Ring"}});
  const std::string conf = folder.Write("nccl.conf", "NCCL_ENV_VAULT_FACTS=tag:nodes,gpu:nodes\n");
  EXPECT_EQ(Found({"init", "get:NCCL_ALGO"},
                  {{"NCCL_CONF_FILE", conf}, {"NCCL_ENV_VAULT_FACTS", "tag:users,gpu:users"}}),
            (Env{{"NCCL_ALGO", "Ring"}}));
}

TEST_F(EnvironmentTest, ASecretNeverChangesTheSettings) {
  EXPECT_EQ(Found({"init", "getenv:VAULT_ADDR", "getenv:NCCL_ENV_PLUGIN", "getenv:HTTPS_PROXY",
                   "getenv:VAULT_FORMAT", "getenv:FI_BAD"},
                  {{"NCCL_ENV_VAULT_EXPORT", "V*,N*,H*,F*"}}),
            (Env{{"VAULT_ADDR", vault.address()}}));
}

TEST_F(EnvironmentTest, AFreshLoadReplacesAnEarlierExport) {
  vault.Put("secret/other", {{"NCCL_ALGO", "Tree"}});
  const auto reload = [&](const std::string& path) {
    return Found({"init", "setenv:LATE=1", "finalize", "setenv:NCCL_ENV_VAULT_PATH=" + path, "init",
                  "getenv:NCCL_ALGO", "getenv:FI_KEY", "getenv:LATE"},
                 {{"NCCL_ENV_VAULT_EXPORT", "NCCL_*,FI_*"}, {"NCCL_ENV_VAULT_PRECEDENCE", "env"}});
  };
  EXPECT_EQ(reload("secret/other"), (Env{{"NCCL_ALGO", "Tree"}, {"LATE", "1"}}));
  EXPECT_EQ(reload("secret/none"), (Env{{"LATE", "1"}}));
}

TEST_F(EnvironmentTest, AFreshLoadGivesBackWhatAnExportDisplaced) {
  EXPECT_EQ(
      Found({"init", "finalize", "setenv:NCCL_ENV_VAULT_PATH=secret/none", "init", "get:NCCL_ALGO"},
            {{"NCCL_ENV_VAULT_EXPORT", "NCCL_ALGO"}, {"NCCL_ALGO", "Own"}}),
      (Env{{"NCCL_ALGO", "Own"}}));
}

TEST_F(EnvironmentTest, InfoSaysWhetherEachEntryApplied) {
  vault.Put("secret/job", {{"NCCL_ALGO", "marked"}, {"NCCL_TYPO", "marked"}, {"FI_KEY", "marked"}});
  const Finished host = RunSteps({"init", "get:NCCL_ALGO", "finalize"},
                                 {{"NCCL_DEBUG", "INFO"},
                                  {"NCCL_ENV_VAULT_PATH", "secret/job,secret/job@1"},
                                  {"NCCL_ENV_VAULT_EXPORT", "FI_*"},
                                  {"NCCL_ALGO", "Tree"},
                                  {"NCCL_TYPO", "marked"}});
  EXPECT_EQ(host.err,
            "NCCL INFO ENV/Plugin: ncclEnvVault loaded 3 entries from secret/job@1,secret/job@1\n"
            "NCCL INFO ENV/Plugin: ncclEnvVault exports: FI_KEY, NCCL_ALGO\n"
            "NCCL WARN ENV/Plugin: ncclEnvVault overrules the environment for: NCCL_ALGO; to keep "
            "yours for one run, set NCCL_ENV_VAULT_OVERRIDE=NCCL_ALGO\n"
            "NCCL INFO ENV/Plugin: ncclEnvVault was never asked for: NCCL_TYPO\n");
}

TEST_F(EnvironmentTest, AWarningNamesTheEntriesThatComeTooLate) {
  vault.Put("secret/job",
            {{"NCCL_DEBUG", "WARN"}, {"UCX_TLS", "rc"}, {"TORCH_A", "1"}, {"LD_A", "x"}});
  EXPECT_EQ(RunSteps({"init"}, {{"NCCL_ENV_VAULT_PATH", "secret/job"}}).err,
            "NCCL WARN ENV/Plugin: ncclEnvVault comes too late for: TORCH_A\n");
}

TEST_F(EnvironmentTest, RanksThatStartTogetherShareOneRead) {
  vault.AddFault({.kind = Fault::kPass, .delay = std::chrono::milliseconds(200)});
  const Env env = JobEnv({{"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")}});
  for (const PluginRun& run : RunPluginsTogether(8, env, {"NCCL_ALGO"})) {
    EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "Ring"}})) << run;
  }
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

}  // namespace
}  // namespace test_support
