#include <csignal>
#include <random>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class CommandsTest : public CliTest {
 protected:
  CommandsTest() {
    vault.Put("secret/job", {{"NCCL_ALGO", "Tree"}, {"MY_KEY", "a\nb"}, {"VAULT_ADDR", "x"}});
    vault.Mount("old", 1);
    vault.Put("old/nccl", {{"FI_PROVIDER", "efa"}});
  }

  const Env layers = {{"NCCL_ENV_VAULT_PATH", "secret/job,secret/nccl"}, {"NCCL_ALGO", "NVLS"}};
};

TEST_F(CommandsTest, ShowMasksValuesAndNamesWhatIsShadowed) {
  EXPECT_THAT(Command({"show"}, layers),
              Prints("NAME        SOURCE        SHADOWS                    VALUE\n"
                     "MY_KEY      secret/job@1  -                          ********\n"
                     "NCCL_ALGO   secret/job@1  secret/nccl@1,environment  ********\n"
                     "VAULT_ADDR  environment   secret/job@1               ********\n"));
  EXPECT_THAT(Command({"show", "--reveal"}, With(layers, {{"NCCL_ENV_VAULT_PRECEDENCE", "env"}})),
              Prints(AllOf(HasSubstr("a\\nb\n"), HasSubstr("secret/job@1,secret/nccl@1  NVLS\n"))));
}

TEST_F(CommandsTest, ShowsJsonIsStable) {
  const auto expected = [](const std::string& value) {
    return R"({"layers":[{"path":"old/nccl","version":null}],"entries":[{"name":"FI_PROVIDER","value":)" +
           value +
           R"(,"source":"old/nccl","shadows":["environment"],)"
           R"("entry":"FI_PROVIDER","locked":false}],"locks":[]})";
  };
  const Env env = {{"NCCL_ENV_VAULT_PATH", "old/nccl"}, {"FI_PROVIDER", "tcp"}};
  EXPECT_THAT(Shell(R"("$0" show --json | tr -d ' \n')", env), Prints(expected("null")));
  EXPECT_THAT(Shell(R"("$0" show --json --reveal | tr -d ' \n')", env),
              Prints(expected("\"efa\"")));
}

TEST_F(CommandsTest, PinGivesTodaysVersions) {
  const Env inherited = {{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/a\\,b@1"},
                         {"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"},
                         {"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")}};
  vault.Put("secret/a,b", {});
  EXPECT_THAT(Command({"pin"}, inherited), Prints("secret/nccl@1,secret/a\\,b@1\n"));
  vault.Put("secret/nccl", {});
  EXPECT_THAT(Command({"pin"}, inherited), Prints("secret/nccl@2,secret/a\\,b@1\n"));
  EXPECT_THAT(Command({"pin"}, {{"NCCL_ENV_VAULT_PATH", "secret/nccl,old/nccl"}}),
              FailsSaying("KV v1"));
}

TEST_F(CommandsTest, EnvPassesWhatExportAndPrecedenceSay) {
  const Finished usual = Command({"env"}, layers);
  EXPECT_THAT(usual, Prints("export NCCL_ALGO='Tree'\n"));
  EXPECT_THAT(usual.err, AllOf(HasSubstr("left out MY_KEY"), HasSubstr("left out VAULT_ADDR")));
  EXPECT_THAT(Command({"env", "--format", "conf"}, layers), Prints("NCCL_ALGO=Tree\n"));
  EXPECT_THAT(Command({"env"}, With(layers, {{"NCCL_ENV_VAULT_PRECEDENCE", "env"}})), Prints(""));
  EXPECT_THAT(Command({"env"}, With(layers, {{"NCCL_ENV_VAULT_EXPORT", "MY_*,VAULT_*"}})),
              Prints("export MY_KEY='a\nb'\nexport NCCL_ALGO='Tree'\n"));
}

TEST_F(CommandsTest, EnvPrintsNothingIfAnyEntryCannotBeCarried) {
  vault.Put("secret/nccl", {{"NCCL_A", std::string(1023, 'v')}});
  EXPECT_THAT(Command({"env", "--format=conf"}), Prints(SizeIs(1031)));
  for (const std::string& value : {std::string(1024, 'v'), std::string("1\nNCCL_NET_PLUGIN=x")}) {
    vault.Put("secret/nccl", {{"NCCL_A", "1"}, {"NCCL_B", value}});
    EXPECT_THAT(Command({"env", "--format=conf"}), FailsSaying("\"NCCL_B\""));
  }
  vault.Put("secret/nccl", {{"NCCL_A", "1"}, {"NCCL_B;echo", "1"}});
  EXPECT_THAT(Command({"env"}), FailsSaying("no valid variable name"));
  EXPECT_THAT(Command({"exec", "--", "env"}), FailsSaying("no valid variable name"));
}

TEST_F(CommandsTest, AnySecretSurvivesEnvAndARealShell) {
  const std::vector<std::string> pieces = {
      "'",  "\"", "\\",   "$(echo ran)", "`echo ran`", "${HOME}",    "\n",    "\r",
      "\t", " ",  ";",    "&",           "|",          "#",          "~",     "*",
      "!",  "=",  "\x01", "\x7f",        "\u00e9",     "\U0001f600", "'\\''", "a"};
  for (int seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Env secret;
    std::string expected;
    std::string script = R"(settings=$("$0" env) && eval "$settings" && printenv -0)";
    for (int i = 0; i < 100; ++i) {
      const std::string name = "NCCL_" + std::to_string(i);
      std::string& value = secret[name];
      for (auto length = random() % 12; length > 0; --length)
        value += pieces[random() % pieces.size()];
      script += " " + name;
      expected += value + '\0';
    }
    vault.Put("secret/nccl", secret);
    EXPECT_THAT(RunProcess({seed % 2 == 0 ? "sh" : "bash", "-c", script, kCommand}, CommandEnv()),
                Prints(expected))
        << "seed " << seed;
  }
}

TEST_F(CommandsTest, ExecPassesEntriesPinsAndArgumentsUntouched) {
  const std::string script =
      R"(echo "$NCCL_ALGO $FI_PROVIDER $NCCL_ENV_VAULT_PINNED ${MY_KEY-unset}" "$@")";
  EXPECT_THAT(Command({"exec", "--", "sh", "-c", script, "sh", "[a,b]", "--help", "--", "$(x)", ""},
                      With(layers, {{"NCCL_ENV_VAULT_PATH", "secret/job,old/nccl"}})),
              Prints("Tree efa secret/job@1 unset [a,b] --help -- $(x) \n"));
}

TEST_F(CommandsTest, ExecPinsEachLayerOfASecretThatStandsTwice) {
  vault.Put("secret/nccl", {});
  EXPECT_THAT(Command({"exec", "--", kCommand, "check"},
                      {{"NCCL_ENV_VAULT_PATH", "old/nccl,secret/nccl@1,secret/nccl"}}),
              Prints(HasSubstr("read        old/nccl,secret/nccl@1,secret/nccl@2\n")));
}

TEST_F(CommandsTest, ExecBecomesTheCommand) {
  EXPECT_EQ(Command({"exec", "--", "sh", "-c", "exit 42"}).status, 42);
  EXPECT_EQ(Command({"exec", "--", "sh", "-c", "kill $$"}).status, 128 + SIGTERM);
  const std::string state =
      "sh -c 'echo $$; ls /proc/$$/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status'";
  const Finished run =
      Shell("trap '' HUP; echo $$; " + state + " | tail -n +2 >&2; exec \"$0\" exec -- " + state);
  const std::string pid = run.out.substr(0, run.out.find('\n') + 1);
  EXPECT_THAT(run, Prints(pid + pid + run.err));
  EXPECT_THAT(Command({"exec", "--", "no such command"}).err, HasSubstr("cannot run"));
}

TEST_F(CommandsTest, ImportNeedsNoVaultAndPrintsAllOrNothing) {
  const Env none = {{"VAULT_ADDR", ""}};
  EXPECT_THAT(Command({"import", "-"}, none, "NCCL_ALGO=Ring\n"),
              Prints("{\n  \"NCCL_ALGO\": \"Ring\"\n}\n"));
  EXPECT_THAT(Command({"import", "-"}, none, "A=1\nA=2\n"), FailsSaying("different values"));
  const Finished with_token =
      Command({"import", "-"}, none, "VAULT_TOKEN=hvs.a\nBAO_TOKEN=s.a\nA=1\n");
  EXPECT_THAT(with_token, Prints("{\n  \"A\": \"1\"\n}\n"));
  EXPECT_THAT(with_token.err, HasSubstr("left out VAULT_TOKEN, BAO_TOKEN"));
  EXPECT_THAT(Command({"import", "-"}, none, "VAULT_TOKEN=hvs.a\n"), FailsSaying("own settings"));
  EXPECT_THAT(Command({"import", "none"}, none), FailsSaying("No such file"));
  EXPECT_THAT(Command({"import", "/dev/zero"}, none), FailsSaying("larger than"));
  std::string swells_in_vault;
  for (int i = 0; i < 50; ++i) {
    swells_in_vault += "export A" + std::to_string(i) + "='" + std::string(4000, '&') + "'\n";
  }
  EXPECT_THAT(Command({"import", "-"}, none, swells_in_vault), FailsSaying("1048576"));
}

}  // namespace
}  // namespace test_support
