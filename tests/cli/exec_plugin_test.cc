#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Key;
using testing::Pair;

class ExecPluginTest : public CliTest {
 protected:
  Env Launched(const Env& changes = {}) const {
    return ParseAssignments(Command({"exec", "--plugin", "--", "env"}, changes));
  }
};

TEST_F(ExecPluginTest, PutsThePluginInChargeAndNamesWhatNoOneWillRead) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"MY_KEY", "1"}, {"LD_PRELOAD", "x"}});
  const Finished run = Command({"exec", "--plugin", "--", "env"},
                               {{"NCCL_ENV_PLUGIN", ""}, {"NCCL_ENV_VAULT_REQUIRED", "0"}});
  const Env env = ParseAssignments(run);
  EXPECT_THAT(env, IsSupersetOf(Env{{"NCCL_ENV_PLUGIN", kPlugin},
                                    {"NCCL_ENV_VAULT_REQUIRED", "1"},
                                    {"NCCL_ENV_VAULT_PINNED", "secret/nccl@2"},
                                    {"NCCL_GRAPH_FILE", kGuard}}));
  for (const char* name : {"MY_KEY", "LD_PRELOAD", "NCCL_ENV_VAULT_NEXT"})
    EXPECT_FALSE(env.contains(name)) << name;
  EXPECT_THAT(run.err, testing::StartsWith("nccl-vault: left out LD_PRELOAD: "));
}

TEST_F(ExecPluginTest, ChainsThePluginThatItDisplaces) {
  const std::string next = "NCCL_ENV_VAULT_NEXT";
  const std::string by_default = folder.Write("lib/libnccl-env.so", ReadWholeFile(kOtherPlugin));
  const std::string conf = folder.Write("conf", std::string("NCCL_ENV_PLUGIN=") + kOtherPlugin);
  const Env image = {{"NCCL_ENV_PLUGIN", "other"}, {"LD_LIBRARY_PATH", kLibraryDir}};
  EXPECT_THAT(Launched(image), Contains(Pair(next, kOtherPlugin)));
  EXPECT_THAT(Launched({{"NCCL_CONF_FILE", conf}}), Contains(Pair(next, kOtherPlugin)));
  EXPECT_THAT(Launched({{"NCCL_ENV_PLUGIN", "vault"}, {"LD_LIBRARY_PATH", folder.Path("lib")}}),
              Contains(Pair(next, by_default)));
  EXPECT_THAT(Launched(With(image, {{next, "none"}})), Contains(Pair(next, "none")));
  EXPECT_THAT(Launched({{"NCCL_ENV_PLUGIN", "gcp"}, {"LD_LIBRARY_PATH", folder.Path("lib")}}),
              Not(Contains(Key(next))));
  EXPECT_THAT(Launched(With(image, {{"OTHER_PLUGIN_CRASHES", "1"}})), Not(Contains(Key(next))));
}

TEST_F(ExecPluginTest, GuardsBesideTheGraphFileOfAConfFileUnlessItIsNotStrict) {
  const Env conf = {{"NCCL_CONF_FILE", folder.Write("conf", "NCCL_GRAPH_FILE=/g.xml")}};
  EXPECT_THAT(Launched(conf), Contains(Pair("NCCL_GRAPH_FILE", kGuard)));
  EXPECT_THAT(
      Command({"exec", "--plugin", "--", kPluginHost, kPlugin, "init", "get:NCCL_GRAPH_FILE"},
              conf),
      Prints(HasSubstr("/g.xml")));
  EXPECT_THAT(Launched({{"NCCL_VAULT_STRICT", "no"}}), Not(Contains(Key("NCCL_GRAPH_FILE"))));
}

TEST_F(ExecPluginTest, UnderNoneItOnlyLiftsTheGuard) {
  const Env none = {
      {"NCCL_ENV_PLUGIN", "none"}, {"HOME", "/"}, {"NCCL_VAULT_CACHE_ROOT", folder.path()}};
  EXPECT_EQ(Launched(With(none, {{"NCCL_GRAPH_FILE", kGuard}})),
            ParseAssignments(RunProcess({"env"}, CommandEnv(none))));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(ExecPluginTest, PlainEnvAndExecLiftTheGuard) {
  for (const char* script : {R"("$0" exec -- env)", R"sh(eval "$("$0" env)" && env)sh"}) {
    EXPECT_THAT(Shell(script, {{"NCCL_GRAPH_FILE", kGuard}}),
                Prints(Not(HasSubstr("NCCL_GRAPH_FILE"))));
    EXPECT_THAT(Shell(script, {{"NCCL_GRAPH_FILE", "/g.xml"}}),
                Prints(HasSubstr("NCCL_GRAPH_FILE=/g.xml")));
  }
}

TEST_F(ExecPluginTest, RunsNothingWithoutTheSecretOrThePlugin) {
  EXPECT_THAT(Command({"exec", "--plugin", "--", "env"}, {{"VAULT_TOKEN", "wrong"}}),
              FailsSaying("could not read"));
  std::filesystem::copy_file(kCommand, folder.Path("nccl-vault"));
  EXPECT_THAT(
      RunProcess({folder.Path("nccl-vault"), "exec", "--plugin", "--", "env"}, CommandEnv()),
      FailsSaying("cannot use the plugin"));
}

TEST_F(ExecPluginTest, ExitsAsAShellDoesIfTheCommandCannotRun) {
  for (const std::string exec : {R"("$0" exec -- )", R"("$0" exec --plugin -- )"}) {
    EXPECT_EQ(Shell(exec + "no-such-command").status, 127);
    EXPECT_EQ(Shell(exec + folder.Write("text", "")).status, 126);
  }
}

TEST_F(ExecPluginTest, ALargeCaIsNotCopied) {
  std::string bundle;
  while (bundle.size() < 121'000) bundle += ReadWholeFile(vault.ca_file());
  const Finished run = Command({"exec", "--plugin", "--", "printenv", "OMPI_ENV_VAULT_HANDOVER"},
                               {{"VAULT_CACERT", ""}, {"VAULT_CACERT_BYTES", bundle}});
  EXPECT_THAT(run, Prints(AllOf(HasSubstr("VAULT_ADDR"), SizeIs(testing::Lt(2000U)))));
}

TEST_F(ExecPluginTest, AnEnvironmentThatIsTooLargeNamesItsLargestVariable) {
  Env full;
  for (int at = 0; at < 100; ++at) full["FI_NAME_" + std::to_string(at)] = std::string(4000, 'v');
  full["FI_NAME_7"] += "longest";
  vault.Put("secret/nccl", full);
  // A quarter of the stack's limit is the most that a program may start with.
  const Finished run = Shell(R"(ulimit -s 1024; exec "$0" exec --plugin -- true)");
  EXPECT_EQ(run.status, 126);
  EXPECT_THAT(run.err, HasSubstr("Argument list too long; the largest variable is FI_NAME_7"));
}

TEST_F(ExecPluginTest, AsAContainersFirstProcessItEndsOnSigtermWhileItWaits) {
  const std::string contain = "unshare --map-root-user --pid --fork --kill-child ";
  if (Shell(contain + "true").status != 0) GTEST_SKIP() << "this user may not make namespaces";
  vault.SetSealed(true);
  for (const char* file : {"pod/labels", "pod/annotations"}) folder.Write(file, "");
  const std::string start = "cd " + folder.path() + " && exec " + contain + kCommand + " ";
  for (const char* command : {"exec --plugin -- true", "stage stage --pod pod --node n1"}) {
    vault.ClearRequests();
    Process outer({"sh", "-c", start + command},
                  CommandEnv({{"NCCL_ENV_VAULT_PATH", "secret/nccl"}}));
    ASSERT_TRUE(WaitUntil([&] { return !vault.requests().empty(); }));
    ASSERT_EQ(Shell("kill -TERM $(cat /proc/$PID/task/$PID/children)",
                    {{"PID", std::to_string(outer.pid())}})
                  .status,
              0);
    EXPECT_EQ(outer.Wait().status, 143) << command;
  }
}

TEST_F(ExecPluginTest, TheCommandInheritsAnIgnoredChildSignal) {
  const std::string show = " grep SigIgn /proc/self/status";
  EXPECT_THAT(Shell(R"(env --ignore-signal=CHLD "$0" exec --plugin --)" + show),
              Prints(Shell("env --ignore-signal=CHLD" + show).out));
}

}  // namespace
}  // namespace test_support
