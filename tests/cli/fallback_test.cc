// What the plugin and the commands make of the lines that `refresh` wrote.

#include "cli/fallback_fixture.h"

namespace test_support {
namespace {

// The file is behind the job's version, which alters one name, removes one and adds one.
class FallbackTest : public SiteNodeTest {
 protected:
  FallbackTest() {
    PutAndSync({{"NCCL_ALGO", "old"}, {"UCX_TLS", "old"}, {"NCCL_IB_SL", "same"}});
    EXPECT_EQ(Refresh().status, 0);
    PutAndSync({{"NCCL_ALGO", "new"}, {"NCCL_PROTO", "new"}, {"NCCL_IB_SL", "same"}});
  }

  // Gives the values after these steps, which must be the same for getEnv and getenv.
  PluginRun After(std::vector<std::string> steps, const Env& changes = {}) const {
    std::vector<PluginRun> runs;
    steps.insert(steps.begin(), {kPluginHost, kPlugin});
    for (const std::string ask : {"get:", "getenv:"}) {
      std::vector<std::string> all = steps;
      for (const char* name :
           {"NCCL_ALGO", "NCCL_PROTO", "NCCL_IB_SL", "UCX_TLS", "NCCL_ENV_VAULT_FALLBACK"})
        all.push_back(ask + name);
      runs.push_back(ParsePluginRun(RunProcess(all, With({{"NCCL_CONF_FILE", conf}}, changes))));
    }
    EXPECT_EQ(runs[0].values, runs[1].values);
    return runs[0];
  }

  const std::string load = "conf:" + conf;
  const Env of_job = {{"NCCL_ALGO", "new"}, {"NCCL_PROTO", "new"}, {"NCCL_IB_SL", "same"}};
  const Env equal_to_file = {{"NCCL_ALGO", "old"}, {"UCX_TLS", "old"}};
};

TEST_F(FallbackTest, CountsForNothingOnceTheSecretIsRead) {
  const PluginRun run = After({load, "init"});
  EXPECT_EQ(run.values, of_job);
  EXPECT_EQ(run.log, "");
  EXPECT_EQ(After({load, "init"}, {{"NCCL_ENV_VAULT_PRECEDENCE", "vault"}}).log, "");
  EXPECT_EQ(After({load, "init"}, {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}}).values, of_job);
}

TEST_F(FallbackTest, AnEqualValueOfTheUsersOrTheProgramsIsNotTakenForIt) {
  const Env own = With(of_job, equal_to_file);
  EXPECT_EQ(After({load, "init"}, equal_to_file).values, own);
  EXPECT_EQ(After({"setenv:NCCL_ALGO=old", "setenv:UCX_TLS=old", load, "init"}).values, own);
  EXPECT_EQ(After({load, "setenv:NCCL_PROTO=late", "init"}).values,
            With(of_job, {{"NCCL_PROTO", "late"}}));
}

TEST_F(FallbackTest, WhatAParentTookFromItIsTheChildsEnvironment) {
  const Env inherited = {{"NCCL_ENV_VAULT_FALLBACK", "secret/nccl@1"}, {"UCX_TLS", "old"}};
  EXPECT_EQ(After({"setenv:NCCL_PROTO=own", load, "init"}, inherited).values,
            With(of_job, {{"UCX_TLS", "old"}, {"NCCL_PROTO", "own"}}));
}

TEST_F(FallbackTest, TheLinesAboveAndBelowItCountAsTheEnvironment) {
  folder.Write("etc/nccl.conf", "NCCL_ALGO=old\n" + ReadWholeFile(conf) + "NCCL_PROTO=appended\n");
  EXPECT_EQ(After({load, "init"}).values,
            With(of_job, {{"NCCL_ALGO", "old"}, {"NCCL_PROTO", "appended"}}));
}

TEST_F(FallbackTest, IsKnownAfterARefreshHasReplacedTheFileThatNcclRead) {
  const std::string read_by_nccl = "conf:" + folder.Write("before", ReadWholeFile(conf));
  ASSERT_EQ(Refresh().status, 0);
  EXPECT_EQ(After({read_by_nccl, "init"}).values, of_job);
}

TEST_F(FallbackTest, WhatAProgramSetSinceAnEarlierNcclLoadedItStays) {
  const std::string read_earlier = "conf:" + folder.Write("before", ReadWholeFile(conf));
  ASSERT_EQ(Refresh().status, 0);
  fs::last_write_time(conf, fs::last_write_time(conf) - std::chrono::minutes(1));
  EXPECT_EQ(After({read_earlier, "setenv:NCCL_PROTO=own", load, "init"}).values.at("NCCL_PROTO"),
            "own");
}

TEST_F(FallbackTest, GoesAgainWhenASecondNcclHasLoadedIt) {
  EXPECT_EQ(After({load, "init", load, "init"}).values, of_job);
  EXPECT_EQ(After({load, "init", load, "init", "finalize", "finalize"}, {}).values, of_job);
}

TEST_F(FallbackTest, StaysAfterAFailureAndTheWarningNamesItsVersion) {
  std::filesystem::remove_all(mirror);
  const PluginRun run = After({load, "init"}, {{"NCCL_ENV_VAULT_REPORT", "stderr"}});
  EXPECT_EQ(run.init, 0);
  EXPECT_EQ(run.values, With(equal_to_file, {{"NCCL_IB_SL", "same"},
                                             {"NCCL_ENV_VAULT_FALLBACK", "secret/nccl@2"}}));
  EXPECT_THAT(run.log, HasSubstr(", using the fallback of secret/nccl@2\n"));
  EXPECT_THAT(run.log, HasSubstr(R"({"name":"NCCL_ALGO","source":"environment","value":"old")"));
  EXPECT_NE(After({load, "init"}, {{"NCCL_ENV_VAULT_REQUIRED", "1"}}).init, 0);
}

TEST_F(FallbackTest, NoCommandSeesIt) {
  const Env env = {{"NCCL_CONF_FILE", conf}, {"LOAD", load}};
  const Finished shown = AsUser(R"("$0" show --all --reveal)", env);
  EXPECT_THAT(shown, Prints(AllOf(HasSubstr("new"), Not(HasSubstr("old")))));
  EXPECT_EQ(shown.err, "");
  EXPECT_THAT(AsUser(R"("$0" exec -- printenv NCCL_ALGO)", env), Prints("new\n"));
  EXPECT_THAT(AsUser(R"("$0" exec --plugin -- "$HOST" "$PLUGIN" "$LOAD" init get:NCCL_ALGO \
                        getenv:UCX_TLS)",
                     env),
              Prints("init 0\nvalue \"NCCL_ALGO\" \"new\"\nunset \"UCX_TLS\"\n"));
}

}  // namespace
}  // namespace test_support
