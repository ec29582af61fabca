#include "host/host_fixture.h"

namespace test_support {
namespace {

using LifeCycleTest = HostTest;

TEST_F(LifeCycleTest, LooksInTheSecretThenTheLiveEnvironment) {
  for (const char* init : {"init", "init-v1"}) {
    const Finished host = RunSteps({init, "get:NCCL_ALGO", "get:LATE", "setenv:LATE=1", "get:LATE"},
                                   {{"NCCL_ALGO", "Tree"}});
    EXPECT_EQ(host.out,
              "init 0\nvalue \"NCCL_ALGO\" \"Ring\"\nunset \"LATE\"\nvalue \"LATE\" \"1\"\n");
    EXPECT_EQ(host.err,
              "NCCL WARN ENV/Plugin: ncclEnvVault overrules the environment for: NCCL_ALGO; to "
              "keep yours for one run, set NCCL_ENV_VAULT_OVERRIDE=NCCL_ALGO\n");
  }
}

TEST_F(LifeCycleTest, CountsItsUsers) {
  const Finished host = RunSteps({"finalize", "get:NCCL_ALGO", "init", "init-v1", "finalize",
                                  "get:NCCL_ALGO", "finalize", "get:NCCL_ALGO"},
                                 {{"NCCL_ENV_VAULT_EXPORT", "none"}});
  EXPECT_EQ(host.out,
            "unset \"NCCL_ALGO\"\ninit 0\ninit 0\nvalue \"NCCL_ALGO\" \"Ring\"\n"
            "unset \"NCCL_ALGO\"\n");
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

TEST_F(LifeCycleTest, LoadsAfreshAfterTheLastFinalize) {
  vault.Put("secret/other", {{"NCCL_ALGO", "Tree"}});
  const Finished host = RunSteps(
      {"init", "finalize", "setenv:NCCL_ENV_VAULT_PATH=secret/other", "init", "get:NCCL_ALGO"});
  EXPECT_EQ(host.out, "init 0\ninit 0\nvalue \"NCCL_ALGO\" \"Tree\"\n");
}

TEST_F(LifeCycleTest, ARejectedSecretAppliesNothing) {
  vault.PutRaw("secret/nccl", R"({"NCCL_ALGO":"Ring","NCCL_PROTO":"LL","NCCL_IB_TC":106})");
  const PluginRun run = RunPlugin(JobEnv({{"NCCL_ALGO", "Tree"}}), {"NCCL_ALGO", "NCCL_PROTO"});
  EXPECT_EQ(run.init, 0);
  EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "Tree"}}));
  EXPECT_EQ(
      run.log,
      "NCCL WARN ENV/Plugin: ncclEnvVault could not read secret/nccl: entry \"NCCL_IB_TC\" is "
      "a number, not a string; quote it, using getenv()\n");
}

TEST_F(LifeCycleTest, RequiredTellsAnOutageFromAMistake) {
  const Env required = {{"NCCL_ENV_VAULT_REQUIRED", "1"}, {"VAULT_MAX_RETRIES", "0"}};
  EXPECT_EQ(RunPlugin(JobEnv(With(required, {{"VAULT_ADDR", ""}}))).init, 5);
  EXPECT_EQ(RunPlugin(JobEnv({{"NCCL_ENV_VAULT_PATH", "secret/nccl@9"}})).init, 5);
  vault.SetSealed(true);
  vault.ClearRequests();
  const Finished host = RunSteps({"init", "init", "get:VAULT_MAX_RETRIES"}, required);
  EXPECT_EQ(host.out, "init 2\ninit 2\nvalue \"VAULT_MAX_RETRIES\" \"0\"\n");
  EXPECT_THAT(host.err, AllOf(HasSubstr("REQUIRED is on\n"), Not(HasSubstr("getenv"))));
  EXPECT_EQ(CountLines(host.err), 1);
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

TEST_F(LifeCycleTest, AWarningIsSeenOnceAtEveryDebugLevel) {
  for (const char* init : {"init", "init-v1"}) {
    for (const char* level : {"", "VERSION", "warn", "INFO"}) {
      const Finished host =
          RunSteps({init}, {{"NCCL_DEBUG", level}, {"NCCL_ENV_VAULT_PATH", "secret/%n%s"}});
      EXPECT_THAT(host.err, HasSubstr("could not read secret/%n%s: ")) << level;
      EXPECT_EQ(CountLines(host.err), 1) << level;
    }
  }
}

TEST_F(LifeCycleTest, SuccessIsReportedAtInfoWithoutValues) {
  for (const char* init : {"init", "init-v1"}) {
    EXPECT_EQ(RunSteps({init}, {{"NCCL_DEBUG", "INFO"}}).err,
              "NCCL INFO ENV/Plugin: ncclEnvVault loaded 1 entries from secret/nccl@1\n"
              "NCCL INFO ENV/Plugin: ncclEnvVault exports: NCCL_ALGO\n");
    EXPECT_EQ(RunSteps({init}, {{"NCCL_DEBUG", "WARN"}}).err, "");
  }
}

TEST_F(LifeCycleTest, AnswersToItsNcclAndRcclNames) {
  for (const char* name : {"vault", "librccl-env-vault.so"}) {
    const Finished host = RunProcess({kPluginHost, name, "init", "get:NCCL_ALGO"},
                                     JobEnv({{"LD_LIBRARY_PATH", kLibraryDir}}));
    EXPECT_EQ(ParsePluginRun(host).values.at("NCCL_ALGO"), "Ring");
  }
}

TEST_F(LifeCycleTest, IgnoresWhatLibcurlWouldReadFromTheEnvironment) {
  const std::string keys = folder.Write("keys", "");
  const mock_vault::Server proxy({.tls = false});
  const PluginRun run = RunPlugin(JobEnv({{"SSLKEYLOGFILE", keys},
                                          {"https_proxy", proxy.address()},
                                          {"ALL_PROXY", proxy.address()}}),
                                  {"NCCL_ALGO"});
  EXPECT_THAT(run.values, SizeIs(1)) << run;
  EXPECT_EQ(ReadWholeFile(keys), "");
}

}  // namespace
}  // namespace test_support
