#include "cli/cli_fixture.h"

namespace test_support {
namespace {

using CheckTest = CliTest;

constexpr char kOldNccl[] = BUILD_DIR "/lib/libold-nccl.so";

MATCHER_P2(FailsAt, step, cause, "") {
  const size_t start = arg.out.find(std::string("failed   ") + step);
  return arg.status == 1 && start != std::string::npos &&
         arg.out.substr(start, arg.out.find('\n', start) - start).find(cause) != std::string::npos;
}

TEST_F(CheckTest, GivesOneLineAStep) {
  EXPECT_THAT(Command({"check", "--strict"}, {{"NCCL_ENV_VAULT_REQUIRED", "1"},
                                              {"NCCL_ENV_PLUGIN", "vault"},
                                              {"LD_LIBRARY_PATH", kLibraryDir}}),
              Prints("ok       settings    secret/nccl, required\n"
                     "ok       credential  token from VAULT_TOKEN\n"
                     "ok       connection  " +
                     vault.address() +
                     ", verified by VAULT_CACERT\n"
                     "ok       read        secret/nccl@1\n"
                     "ok       payload     1 entries\n"
                     "ok       plugin      " +
                     kPlugin + "\n"));
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

TEST_F(CheckTest, FindsWhatFailsAJobWhateverItsSource) {
  const auto check = [&](const std::string& conf, const Env& env = {}) {
    const Finished run = Command({"check", "--strict"},
                                 With(env, {{"NCCL_CONF_FILE", folder.Write("nccl.conf", conf)}}));
    return run.status == 1 ? run.out : "";
  };
  const auto finds = [](const std::string& line) {
    return testing::ContainsRegex("\nfinding  " + line);
  };
  EXPECT_THAT(check("NCCL_GRAPH_FILE=/no/such.xml"),
              finds("NCCL_GRAPH_FILE in the env.*not-on-node"));
  EXPECT_THAT(check("NCCL_IB_HCA=absent0"), finds("NCCL_IB_HCA in the env.*not-on-node"));
  EXPECT_THAT(check("", {{"NCCL_SOCKET_IFNAME", "absent0"}}),
              finds("NCCL_SOCKET_IFNAME in.*not-on-node"));
  EXPECT_THAT(check("NCCL_SOCKET_IFNAME==lo  # note"), finds("NCCL_SOCKET_IFNAME in.* a comment"));
  EXPECT_THAT(check("UCX_RC_MLX5_TM_ENABLE=y # note"),
              finds("UCX_RC_MLX5_TM_ENABLE in.* a comment"));
  EXPECT_EQ(check("NCCL_SOCKET_IFNAME==lo"), "");
  vault.Put("secret/nccl", {{"NCCL_NET", "gIB"}});
  EXPECT_THAT(check(""), finds("NCCL_NET names a network of a net plugin"));
}

TEST_F(CheckTest, NamesTheStepThatFails) {
  vault.PutRaw("secret/bad", R"({"A":1})");
  const Finished no_address = Command({"check"}, {{"VAULT_ADDR", ""}});
  EXPECT_THAT(no_address, FailsAt("settings", "VAULT_ADDR"));
  EXPECT_THAT(no_address.out, HasSubstr("skipped  read\n"));
  EXPECT_THAT(Command({"check"}, {{"VAULT_TOKEN", "a b"}}), FailsAt("credential", "white space"));
  EXPECT_THAT(Command({"check"}, {{"VAULT_CACERT", ""}}), FailsAt("connection", "not trusted"));
  EXPECT_THAT(Command({"check"}, {{"VAULT_TOKEN", "wrong"}}), FailsAt("read", "get a new one"));
  EXPECT_THAT(Command({"check"}, {{"NCCL_ENV_VAULT_PATH", "secret/bad"}}),
              FailsAt("payload", "quote it"));
}

TEST_F(CheckTest, SaysWhatIsWrongWithThePlugin) {
  std::string lacking = ReadWholeFile(kOtherPlugin);
  lacking.replace(lacking.find("libc.so.6"), 9, "libz.so.0");
  folder.Write("replaced/libnccl-env-vault.so", ReadWholeFile(kOtherPlugin));
  const std::map<std::string, std::string> cases = {
      {"", "is not set"},
      {"None", "turns it off"},
      {"valut", "is missing"},
      {folder.Path("none.so"), "is missing"},
      {folder.Write("text.so", std::string(1000, 'x')), "cannot be loaded"},
      {folder.Write("lacking.so", lacking), "libz.so.0"},
      {kOldNccl, "no env plugin"},
      {"vault", "another env plugin, \"otherEnv\""}};
  for (const auto& [setting, cause] : cases) {
    EXPECT_THAT(Command({"check"}, {{"NCCL_ENV_PLUGIN", setting},
                                    {"LD_LIBRARY_PATH", folder.Path("replaced")}}),
                FailsAt("plugin", cause));
  }
  EXPECT_THAT(
      Command({"check"}, {{"NCCL_ENV_PLUGIN", kOtherPlugin}, {"OTHER_PLUGIN_CRASHES", "1"}}),
      FailsAt("plugin", "crashed with signal"));
}

TEST_F(CheckTest, SaysWhenNcclIsTooOldOrNotNccl) {
  EXPECT_THAT(Command({"check", "--nccl", kOldNccl}), FailsAt("nccl", "2.27.3 is too old"));
  EXPECT_THAT(Command({"check", "--nccl", kOtherPlugin}),
              FailsAt("nccl", "cannot be loaded as NCCL"));
}

TEST_F(CheckTest, TakesKnownNamesFromTheLibrary) {
  vault.Put("secret/nccl",
            {{"NCCL_ONLY_IN_LIBRARY", "1"}, {"RCCL_ONLY_IN_LIBRARY", "1"}, {"RCCL_TYPO", "1"}});
  EXPECT_THAT(Command({"check"}).out,
              AllOf(HasSubstr("NCCL_ONLY_IN_LIBRARY"), Not(HasSubstr("RCCL_"))));
  EXPECT_THAT(Command({"check", "--nccl", kOldNccl}).out,
              AllOf(HasSubstr("finding  RCCL_TYPO"), Not(HasSubstr("CCL_ONLY_IN_LIBRARY is"))));
}

TEST_F(CheckTest, TriesTheNextPlugin) {
  EXPECT_THAT(Command({"check", "--strict"}, {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}}),
              Prints(HasSubstr(std::string("ok       next        ") + kOtherPlugin)));
  EXPECT_THAT(Command({"check"}, {{"NCCL_ENV_VAULT_NEXT", "gpc"}}),
              FailsAt("next", "was not found"));
  EXPECT_THAT(Command({"check"}, {{"NCCL_ENV_VAULT_NEXT", kPlugin}}),
              FailsAt("next", "is this plugin"));
}

TEST_F(CheckTest, FindsADisplacedPluginUntilNextNamesIt) {
  const Env env = {{"NCCL_CONF_FILE", folder.Write("conf", "NCCL_ENV_PLUGIN=other\n")},
                   {"LD_LIBRARY_PATH", kLibraryDir}};
  const Env codes = {{"", "[displaced-plugin]"},
                     {kOtherPluginV2, "[displaced-plugin]"},
                     {"other", ""},
                     {"none", ""}};
  for (const auto& [next, code] : codes) {
    const Finished run = Command({"check", "--strict"}, With(env, {{"NCCL_ENV_VAULT_NEXT", next}}));
    EXPECT_EQ(run.status, code.empty() ? 0 : 1) << next;
    EXPECT_THAT(run.out, HasSubstr(code));
  }
}

TEST_F(CheckTest, FindsAPinOnlyOfOtherPaths) {
  EXPECT_THAT(Command({"check"}, {{"NCCL_ENV_VAULT_PINNED", "secret/other@1"}}),
              Prints(HasSubstr("[unused-pin]")));
  EXPECT_EQ(
      Command({"check", "--strict"}, {{"NCCL_ENV_VAULT_PINNED", "secret/other@1,secret/nccl@1"}})
          .status,
      0);
}

TEST_F(CheckTest, IgnoresFindingsByCodeAndName) {
  vault.Put("secret/nccl",
            {{"MY_KEY", "1"}, {"NCCL_PROTO", "Simpel"}, {"NCCL_SOCKET_IFNAME", "absent"}});
  EXPECT_THAT(Command({"check"}).out, AllOf(HasSubstr("[never-asked]"), HasSubstr("[bad-value]"),
                                            HasSubstr("[not-on-node]")));
  const std::string command =
      R"("$0" check --strict --ignore bad-value --ignore not-on-node --ignore never-asked:)";
  EXPECT_THAT(Shell(command + "MY_KEY"), Prints(Not(HasSubstr("finding"))));
  EXPECT_EQ(Shell(command + "MY_KE").status, 1);
}

TEST_F(CheckTest, LooksAtTheEnvironmentAndTheConfFiles) {
  // Whether NCCL_NET=IB is on the node depends on the machine.
  const auto findings = [&](const Env& env) {
    return Shell(
               R"sh("$0" check --json --ignore not-on-node:NCCL_NET | jq -j '.findings[] | "\(.name) \(.code), "')sh",
               env)
        .out;
  };
  vault.Put("secret/nccl", {{"NCCL_NET", "IB"}});
  EXPECT_EQ(findings({{"NCCL_IB_DISABLE", "true"},
                      {"NCCL_IB_TIMOUT", "22"},
                      {"NCCL_CONF_FILE", folder.Write("conf", "NCCL_PROTO=Simpel\n")}}),
            "NCCL_IB_DISABLE misread-integer, NCCL_IB_TIMOUT unknown-name, NCCL_PROTO bad-value, ");
  EXPECT_EQ(findings({{"NCCL_IB_DISABLE", "1"}}), "NCCL_IB_DISABLE conflict, ");
  EXPECT_EQ(findings({{"NCCL_VERSION", "2.28"},
                      {"NCCL_HOME", "/opt"},
                      {"NCCL_HOSTID", "a"},
                      {"CUDA_VISIBLE_DEVICES", "0"},
                      {"NCCL_GRAPH_FILE", kGuard}}),
            "");
  vault.Put("secret/nccl", {{"NCCL_NET", "IB"}, {"NCCL_IB_DISABLE", "1"}});
  EXPECT_EQ(findings({}), "NCCL_NET conflict, ");
  vault.Put("secret/nccl", {});
  EXPECT_EQ(findings({}), "secret/nccl empty-secret, ");
}

TEST_F(CheckTest, FindingsFailItOnlyWhenStrict) {
  vault.Put("secret/nccl", {{"NCCL_BUFFSIZE", "8marked"}});
  EXPECT_THAT(Command({"check"}),
              Prints(AllOf(HasSubstr("[misread-integer]"), Not(HasSubstr("marked")))));
  EXPECT_EQ(Command({"check", "--strict"}).status, 1);
  EXPECT_THAT(
      Shell(R"("$0" check --strict --json | tr -d ' \n')").out,
      AllOf(testing::StartsWith(
                R"({"ok":false,"steps":[{"name":"settings","status":"ok","message":")"),
            HasSubstr(
                R"(}],"findings":[{"code":"misread-integer","name":"NCCL_BUFFSIZE","message":")")));
}

}  // namespace
}  // namespace test_support
