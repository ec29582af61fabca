#include <sstream>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

using UsageTest = CliTest;

TEST_F(UsageTest, WrongUsageExitsWithTwo) {
  const std::vector<std::vector<std::string>> cases = {
      {},
      {"chek"},
      {"show", "--every"},
      {"env", "--format", "csv"},
      {"import"},
      {"import", "a", "--environment"},
      {"lint"},
      {"lint", "a", "--ignore", "bad-valeu"},
      {"apply", "a", ""},
      {"apply", "a", "--cas", "-1"},
      {"history", "-n", "0"},
      {"exec"},
      {"exec", "--"},
      {"exec", "true"},
      {"exec", "true", "--", "true"},
      {"exec", "--plugin"},
      {"exec", "--plugin", "--withdraw", "--", "true"},
      {"pin", "show"},
      {"check", "--nccl", ""}};
  for (const std::vector<std::string>& arguments : cases) {
    const Finished run = Command(arguments);
    EXPECT_EQ(run.status, 2) << testing::PrintToString(arguments);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("--help"));
  }
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(UsageTest, HelpManualAndCompletionKnowTheSameOptions) {
  EXPECT_THAT(Command({"--version"}), Prints(testing::MatchesRegex("nccl-vault [0-9.]+\n")));
  std::string manual = ReadWholeFile(SOURCE_DIR "/src/tools/nccl-vault.1");
  std::erase(manual, '\\');
  for (const std::string name : {"check", "show", "pin", "env", "exec", "import", "lint", "diff",
                                 "apply", "history", "explain", "login"}) {
    EXPECT_THAT(Command({"--help"}), Prints(HasSubstr("  " + name + " ")));
    const Finished help = Command({name, "--help"});
    ASSERT_THAT(help, Prints(HasSubstr("Example")));
    const std::string complete =
        R"(. "$0"; COMP_WORDS=(x "$1" --) COMP_CWORD=2; _nccl_vault; echo "${COMPREPLY[@]}")";
    const std::string script = SOURCE_DIR "/src/tools/nccl-vault.bash";
    const Finished completion = RunProcess({"bash", "-c", complete, script, name});
    std::istringstream words(help.out);
    for (std::string word; words >> word;) {
      if (word.ends_with(')')) word.pop_back();
      if (!word.starts_with("--") || word == "--") continue;
      EXPECT_THAT(manual, HasSubstr(word));
      EXPECT_THAT(completion, Prints(HasSubstr(word)));
    }
  }
}

TEST_F(UsageTest, HelpLeavesOutWhatOnlyOurScriptsUse) {
  EXPECT_THAT(Shell(R"("$0" --help && "$0" env --help && "$0" exec --help)"),
              Prints(Not(testing::ContainsRegex(
                  "stage|withdraw|receive|job-script|if-wanted|slurm|container"))));
}

TEST_F(UsageTest, AnUnwritableStdoutIsAFailure) {
  for (const std::string command : {"check", "show", "pin", "env", "--help"}) {
    for (const char* redirection : {" >/dev/full", " >&-"}) {
      EXPECT_THAT(Shell("\"$0\" " + command + redirection), FailsSaying("cannot write to stdout"));
    }
  }
}

TEST_F(UsageTest, AFailedLoadFailsWhateverRequiredSays) {
  const Env env = {{"NCCL_ENV_VAULT_PATH", "secret/none"}, {"NCCL_ENV_VAULT_REQUIRED", "0"}};
  for (const std::string command : {"show", "pin", "env", "exec -- echo ran"}) {
    EXPECT_THAT(Shell("\"$0\" " + command, env), FailsSaying("could not read secret/none: "));
  }
}

TEST_F(UsageTest, SaysWhyItWaits) {
  vault.AddFault({.status = 503});
  const Finished run = Command({"pin"});
  EXPECT_THAT(run, Prints("secret/nccl@1\n"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("retries in"), HasSubstr("HTTP 503")));
}

TEST_F(UsageTest, ReadsNcclConfAsNcclDoes) {
  vault.Put("secret/conf", {});
  const std::string conf =
      folder.Write("nccl.conf",
                   "#NCCL_ENV_VAULT_PATH=secret/comment\nVAULT_TOKEN=loses\n"
                   "NCCL_ENV_VAULT_PATH =secret/spaced\n"
                   "NCCL_ENV_VAULT_PATH=secret/conf\r\nNCCL_ENV_VAULT_PATH=x/y");
  EXPECT_THAT(Command({"pin"}, {{"NCCL_CONF_FILE", conf}}), Prints("secret/conf@1\n"));
}

TEST_F(UsageTest, RendersTheSameNcclConfTwice) {
  const Env env = {{"NCCL_CONF_FILE", folder.Write("nccl.conf", "NCCL_ALGO=old\n")},
                   {"NCCL_ENV_VAULT_PRECEDENCE", "env"}};
  EXPECT_THAT(Command({"env", "--format", "conf"}, env), Prints("NCCL_ALGO=Ring\n"));
  EXPECT_THAT(Command({"env"}, env), Prints(""));
}

TEST_F(UsageTest, ColoursOnlyATerminalThatAllowsIt) {
  const std::string on_terminal = R"(script -qec "'$0' check" /dev/null)";
  EXPECT_THAT(Shell(on_terminal), Prints(HasSubstr("\x1b[32mok")));
  EXPECT_THAT(Shell(on_terminal, {{"NO_COLOR", "1"}}), Prints(Not(HasSubstr("\x1b"))));
  EXPECT_THAT(Command({"check"}), Prints(Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace test_support
