// The plugin under a stand-in for RCCL. tests/real/rccl_test.cc has the real one, which loads no
// plugin.

#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class RcclStandInTest : public CliTest {
 protected:
  RcclStandInTest() { vault.Put("secret/nccl", {{"NCCL_PROTO", "LL"}}); }

  Finished RunRccl(const Env& changes) const {
    return RunProcess(
        {kNcclHost, kRcclStandIn},
        CommandEnv(
            With({{"NCCL_ENV_PLUGIN", "vault"}, {"LD_LIBRARY_PATH", kLibraryDir}}, changes)));
  }
};

TEST_F(RcclStandInTest, AHealthyLoadIsNoWarningAndAFailureIsOne) {
  EXPECT_THAT(RunRccl({{"NCCL_DEBUG", "WARN"}}), Prints(Not(HasSubstr("ncclEnvVault"))));
  EXPECT_THAT(RunRccl({{"NCCL_DEBUG", "INFO"}}),
              Prints(AllOf(HasSubstr("NCCL INFO ENV/Plugin: ncclEnvVault loaded"),
                           HasSubstr("last error: \n"))));
  EXPECT_THAT(RunRccl({{"NCCL_DEBUG", "WARN"}, {"VAULT_TOKEN", "wrong"}}),
              Prints(AllOf(HasSubstr("NCCL WARN ENV/Plugin: ncclEnvVault could not read"),
                           HasSubstr("last error: ENV/Plugin: ncclEnvVault could not read"))));
}

TEST_F(RcclStandInTest, TheExportKeepsItFromOverrulingTheSecret) {
  EXPECT_THAT(RunRccl({}), Prints(HasSubstr("protocol LL\n")));
  EXPECT_THAT(RunRccl({{"NCCL_ENV_VAULT_EXPORT", "none"}}), Prints(HasSubstr("protocol tuned\n")));
  EXPECT_THAT(Command({"check", "--strict", "--nccl", kRcclStandIn}),
              Prints(HasSubstr("RCCL 2.30.4 used the plugin through ABI v2\n")));
}

TEST_F(RcclStandInTest, PluginsGoByItsNames) {
  folder.Write("lib/librccl-env-vendor.so", ReadWholeFile(kOtherPlugin));
  const Env chained = {{"NCCL_ENV_PLUGIN", kPlugin},
                       {"NCCL_ENV_VAULT_NEXT", "vendor"},
                       {"OTHER_TALKS", "1"},
                       {"LD_LIBRARY_PATH", folder.Path("lib")}};
  EXPECT_EQ(RunRccl(chained).err, "other: init 2.30.4\n");
  EXPECT_EQ(RunRccl(With(chained, {{"STAND_IN_HAS_V1", "1"}})).err, "other: init 2.28.3\n");

  std::filesystem::create_symlink(kPlugin, folder.Path("lib/librccl-env.so"));
  EXPECT_THAT(Command({"check", "--nccl", kRcclStandIn},
                      {{"NCCL_ENV_PLUGIN", ""}, {"LD_LIBRARY_PATH", folder.Path("lib")}}),
              Prints(HasSubstr("ok       plugin      " + folder.Path("lib/librccl-env.so"))));
}

TEST_F(RcclStandInTest, UnderAbiV1TheNextPluginLogsAtItsLevels) {
  const auto logged = [&](const char* level, const char* debug) {
    return RunRccl({{"STAND_IN_HAS_V1", "1"},
                    {"NCCL_ENV_VAULT_NEXT", kOtherPluginV2},
                    {"OTHER_LEVEL", level},
                    {"NCCL_DEBUG", debug}})
        .err;
  };
  EXPECT_EQ(logged("3", "WARN"), "NCCL WARN other: has ABI v2\n");
  EXPECT_EQ(logged("4", "WARN"), "");
  EXPECT_THAT(logged("4", "INFO"), HasSubstr("NCCL INFO other: has ABI v2\n"));
}

TEST_F(RcclStandInTest, CheckBlamesNoSettingForTheLackOfAGpu) {
  if (std::filesystem::exists("/dev/kfd")) GTEST_SKIP() << "this node has an AMD GPU";
  EXPECT_THAT(Command({"check", "--strict", "--nccl", kRcclStandIn}, {{"STAND_IN_LACKS_GPU", "1"}}),
              Prints(AllOf(HasSubstr("skipped  nccl"), HasSubstr("needs a GPU"),
                           Not(HasSubstr("finding")))));
}

TEST_F(RcclStandInTest, ItsNewerNamesAreKnownAndDelivered) {
  const Env entries = {{"NCCL_PAT_LAZY_INIT", "1"},
                       {"NCCL_TREE_COMPACT", "1"},
                       {"RCCL_FORCE_DDA", "1"},
                       {"RCCL_ANP_CONFIG_FILE", "/anp.json"},
                       {"NCCL_ENV_JSON_FILE", "/env.json"}};
  vault.Put("secret/nccl", entries);
  EXPECT_THAT(ParseAssignments(Command({"exec", "--plugin", "--", "env"})),
              testing::IsSupersetOf(entries));
  for (const std::string& line : Assignments(entries))
    EXPECT_EQ(Command({"lint", "-"}, {}, line).status, 0) << line;
}

TEST_F(RcclStandInTest, EveryCommandReadsItsConfFile) {
  vault.Put("secret/amd", {{"NCCL_PROTO", "Simple"}});
  folder.Write(".rccl.conf", "NCCL_ENV_VAULT_PATH=secret/amd\n");
  folder.Write(".nccl.conf", "NCCL_ENV_VAULT_PATH=secret/nccl\n");
  const Env home = {{"HOME", folder.path()}, {"NCCL_CONF_FILE", ""}, {"LIB", kRcclStandIn}};
  const Env expected = {{"check --nccl $LIB", "secret/amd@1"},
                        {"show --nccl $LIB", "secret/amd@1"},
                        {"pin --nccl $LIB", "secret/amd@1"},
                        {"env --nccl $LIB", "Simple"},
                        {"exec --nccl $LIB -- printenv NCCL_PROTO", "Simple"},
                        {"pin", "secret/nccl@2"}};
  for (const auto& [command, text] : expected) {
    const Finished run = Shell("\"$0\" " + command, home);
    EXPECT_THAT(run, Prints(HasSubstr(text))) << command;
    EXPECT_THAT(run.err, HasSubstr("which sets NCCL_ENV_VAULT_PATH differently"));
  }
  EXPECT_THAT(Command({"pin", "--nccl", kOtherPlugin}), FailsSaying("cannot be loaded as NCCL"));
}

}  // namespace
}  // namespace test_support
