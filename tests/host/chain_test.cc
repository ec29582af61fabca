#include <sys/stat.h>

#include "host/host_fixture.h"

namespace test_support {
namespace {

using testing::EndsWith;

class ChainTest : public HostTest {
 protected:
  PluginRun Chain(const std::string& next, const Env& changes = {},
                  const std::string& init = "init") const {
    const Env env = {{"NCCL_ENV_VAULT_NEXT", next}, {"OTHER_ANSWERS", "NCCL_PROTO=LL"}};
    return ParsePluginRun(
        RunSteps({init, "get:NCCL_ALGO", "get:NCCL_PROTO", "finalize"}, With(env, changes)));
  }

  const Env both = {{"NCCL_ALGO", "Ring"}, {"NCCL_PROTO", "LL"}};
};

TEST_F(ChainTest, TheNextPluginAnswersWhatTheSecretDoesNot) {
  for (const char* init : {"init", "init-v1"}) {
    for (const char* next : {kOtherPlugin, kOtherPluginV2, "other", "libnccl-env-other.so"}) {
      const PluginRun run = Chain(next, {{"LD_LIBRARY_PATH", kLibraryDir}}, init);
      EXPECT_EQ(run.values, both) << init << next;
      EXPECT_EQ(run.log, "");
    }
    EXPECT_THAT(Chain(kOtherPluginV2, {{"NCCL_DEBUG", "INFO"}}, init).log,
                HasSubstr("NCCL INFO other: has ABI v2\n"));
  }
  const Env only_ours = {{"NCCL_ALGO", "Ring"}};
  EXPECT_EQ(Chain(kOtherPlugin, {{"OTHER_ANSWERS", "NCCL_ALGO=Tree"}}).values, only_ours);
  EXPECT_EQ(Chain("None").values, only_ours);
}

TEST_F(ChainTest, ItStartsAndEndsOnceForTwoHosts) {
  const Finished run = RunSteps(
      {"init", "init-v1", "finalize", "get:A", "finalize", "get:A"},
      {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}, {"OTHER_TALKS", "1"}, {"OTHER_ANSWERS", "A=1"}});
  EXPECT_EQ(run.err, "other: init 2.30.7\nother: finalize\n");
  EXPECT_THAT(run.out, EndsWith("value \"A\" \"1\"\nunset \"A\"\n"));
}

TEST_F(ChainTest, ItStillAnswersIfVaultCouldNotBeRead) {
  const PluginRun run = Chain(kOtherPlugin, {{"VAULT_TOKEN", "wrong"}});
  EXPECT_EQ(run.init, 0);
  EXPECT_EQ(run.values, (Env{{"NCCL_PROTO", "LL"}}));
  EXPECT_THAT(run.log, EndsWith(", using NCCL_ENV_VAULT_NEXT\n"));
}

TEST_F(ChainTest, WhatItWritesToTheEnvironmentIsNotTheUsersChoice) {
  const Env env = {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin},
                   {"OTHER_SETS", "NCCL_ALGO=vendor"},
                   {"NCCL_ENV_VAULT_PRECEDENCE", "env"}};
  EXPECT_EQ(Chain(kOtherPlugin, env).values, both);
  EXPECT_EQ(Chain(kOtherPlugin, With(env, {{"NCCL_ALGO", "user"}})).values.at("NCCL_ALGO"), "user");
  EXPECT_THAT(
      RunSteps({"init", "getenv:NCCL_ALGO"}, With(env, {{"NCCL_ENV_VAULT_EXPORT", "auto"}})).out,
      EndsWith("\"Ring\"\n"));
  EXPECT_THAT(RunSteps({"init", "setenv:NCCL_ALGO=late", "get:NCCL_ALGO"},
                       With(env, {{"OTHER_SETS", "A=1"}}))
                  .out,
              EndsWith("\"late\"\n"));
}

TEST_F(ChainTest, AnErrorOfItsInitGoesToTheHost) {
  const PluginRun run = Chain(kOtherPlugin, {{"OTHER_RESULT", "3"}});
  EXPECT_EQ(run.init, 3);
  EXPECT_THAT(run.values, IsEmpty());
  EXPECT_THAT(run.log,
              EndsWith("failed in its init, with error 3, failing as the next plugin did\n"));
  EXPECT_EQ(CountLines(run.log), 1);
}

TEST_F(ChainTest, OneThatCannotServeIsAFailureOfOneLine) {
  ASSERT_EQ(mkfifo(folder.Path("fifo.so").c_str(), 0600), 0);
  const Env causes = {{"missing", "was not found"},
                      {folder.Path("none.so"), "was not found"},
                      {folder.Path("fifo.so"), "it is a FIFO"},
                      {folder.Write("text.so", std::string(1000, 'x')), "cannot be loaded"},
                      {kRcclStandIn, "is no env plugin"},
                      {kPlugin, "is this plugin"},
                      {folder.Write("copy.so", ReadWholeFile(kPlugin)), "is this plugin"},
                      {kOtherPlugin, "asks this plugin in turn"}};
  for (const auto& [next, cause] : causes) {
    for (const bool required : {false, true}) {
      // The copy repeats our globals, as ASan would point out.
      const PluginRun run = Chain(next, {{"OTHER_CHAINS", kPlugin},
                                         {"ASAN_OPTIONS", "detect_odr_violation=0"},
                                         {"NCCL_ENV_VAULT_REQUIRED", required ? "1" : "0"}});
      EXPECT_EQ(run.init, required ? 5 : 0) << next;
      EXPECT_THAT(run.values, IsEmpty());
      EXPECT_THAT(run.log, AllOf(HasSubstr("NCCL_ENV_VAULT_NEXT \""), HasSubstr(cause)));
      EXPECT_EQ(CountLines(run.log), 1) << run.log;
    }
  }
}

}  // namespace
}  // namespace test_support
