#include "host/host_fixture.h"

namespace test_support {
namespace {

using GuardTest = HostTest;

TEST_F(GuardTest, ThePluginAlwaysHidesIt) {
  const std::string get = "get:NCCL_GRAPH_FILE";
  const std::vector<Env> jobs = {{},
                                 {{"VAULT_TOKEN", "wrong"}},
                                 {{"VAULT_TOKEN", "wrong"}, {"NCCL_ENV_VAULT_REQUIRED", "1"}},
                                 {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}},
                                 {{"NCCL_ENV_VAULT_PATH", "secret/guard"}}};
  vault.Put("secret/guard", {{"NCCL_GRAPH_FILE", kGuard}});
  for (const Env& job : jobs) {
    const Finished run =
        RunSteps({get, "init", get, "finalize", get}, With(job, {{"NCCL_GRAPH_FILE", kGuard}}));
    EXPECT_THAT(ParsePluginRun(run).values, IsEmpty()) << testing::PrintToString(job);
  }
}

TEST_F(GuardTest, ItHidesNothingElseAndStaysForChildProcesses) {
  const Env env = {{"NCCL_GRAPH_FILE", "/graph.xml"}, {"NCCL_TOPO_FILE", kGuard}};
  EXPECT_EQ(RunPlugin(JobEnv(env), {"NCCL_GRAPH_FILE", "NCCL_TOPO_FILE"}).values, env);
  EXPECT_THAT(RunSteps({"init", "getenv:NCCL_GRAPH_FILE"}, {{"NCCL_GRAPH_FILE", kGuard}}).out,
              HasSubstr(kGuard));
}

TEST_F(GuardTest, ItDoesNotWinOverTheSecretsGraphFile) {
  vault.Put("secret/nccl", {{"NCCL_GRAPH_FILE", "/graph.xml"}});
  for (const char* precedence : {"vault", "env"}) {
    const PluginRun run = RunPlugin(JobEnv({{"NCCL_GRAPH_FILE", kGuard},
                                            {"NCCL_DEBUG", "INFO"},
                                            {"NCCL_ENV_VAULT_PRECEDENCE", precedence}}),
                                    {"NCCL_GRAPH_FILE"});
    EXPECT_EQ(run.values.at("NCCL_GRAPH_FILE"), "/graph.xml");
    EXPECT_THAT(run.log, Not(HasSubstr("the environment for")));
  }
}

}  // namespace
}  // namespace test_support
