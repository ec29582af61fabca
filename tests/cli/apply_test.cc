#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class ApplyTest : public CliTest {
 protected:
  // Keeps what the text lacks, unless `options` prune.
  Finished Apply(const std::string& text, std::vector<std::string> options = {},
                 const Env& env = {}) const {
    if (options.empty() || options.front() != "--prune") options.emplace_back("--keep");
    options.insert(options.begin(), {"apply", "--yes", "-"});
    return Command(options, env, text);
  }

  // Gives the newest version, and its entries.
  std::string Stored(const std::string& path = "secret/nccl") const {
    return Shell(
               R"sh("$0" show --json --reveal | jq -j '.layers[0].version, (.entries[] | " \(.name)=\(.value)")')sh",
               {{"NCCL_ENV_VAULT_PATH", path}})
        .out;
  }

  // The next write meets `fault`, after the read that comes first.
  void OnWrite(const Fault& fault) {
    vault.AddFault({.kind = Fault::kPass});
    vault.AddFault(fault);
  }

  const std::string untouched_ = "1 NCCL_ALGO=Ring";
};

MATCHER_P2(FailsWithBoth, cause, outcome, "") {
  return arg.status == 1 && testing::Value(arg.err, AllOf(HasSubstr(cause), HasSubstr(outcome)));
}

TEST_F(ApplyTest, DiffShowsPublicValuesOnly) {
  vault.Put("secret/nccl", {{"KEY", "marked"},
                            {"NCCL_ALGO", "Ring"},
                            {"NCCL_NET", "\x1b[2J\xc2\x9b "},
                            {"NCCL_PROTO", "LL"}});
  const std::string text =
      "NCCL_PROTO=LL\nKEY=marked2\nNCCL_SOCKET_MAGIC=7\n[tag:a]\nNCCL_ALGO=Tree\n";
  const std::string added = "+NCCL_ALGO@tag:a=Tree\n";
  EXPECT_THAT(
      Command({"diff", "-", "--prune"}, {}, text),
      Prints("--- secret/nccl@2\n+++ stdin\n-KEY=********\n+KEY=********\n-NCCL_ALGO=Ring\n" +
             added + "-NCCL_NET=\"\\x1b[2J\\xc2\\x9b \"\n+NCCL_SOCKET_MAGIC=********\n"));
  const Finished keeping = Command({"diff", "-", "--reveal", "--exit-code", "--keep"}, {}, text);
  EXPECT_EQ(keeping.status, 3);
  EXPECT_THAT(keeping.out,
              HasSubstr("-KEY=marked\n+KEY=marked2\n" + added + "+NCCL_SOCKET_MAGIC=7\n"));
  EXPECT_THAT(keeping.err, HasSubstr("--prune: NCCL_ALGO, NCCL_NET\n"));
  EXPECT_THAT(Command({"diff", "-", "--exit-code", "--keep"}, {}, "NCCL_PROTO=LL"), Prints(""));
  EXPECT_THAT(Command({"diff", "-", "--json", "--prune"}, {}, text),
              Prints(AllOf(HasSubstr(R"("\u001B[2J\u009b ")"), Not(HasSubstr("marked")))));
  EXPECT_THAT(
      Shell(R"(printf 'KEY=1\nNCCL_ALGO=PAT' | "$0" diff - --json | jq -cj .)"),
      Prints(
          R"({"path":"secret/nccl","version":2,"changes":[{"name":"KEY","change":"changed","old":null,"new":null},)"
          R"({"name":"NCCL_ALGO","change":"changed","old":"Ring","new":"PAT"}],"kept":["NCCL_NET","NCCL_PROTO"],"undecided":["NCCL_NET","NCCL_PROTO"]})"));
  for (const mock_vault::Request& request : vault.requests()) EXPECT_EQ(request.method, "GET");
}

TEST_F(ApplyTest, KeepsWhatTheFileLacksUnlessItPrunes) {
  vault.RequireCas("secret");
  const Env ignored = {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"},
                       {"NCCL_ENV_VAULT_AS_OF", "1"},
                       {"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")}};
  EXPECT_THAT(Apply("NCCL_PROTO=LL\nVAULT_TOKEN=a", {}, ignored),
              Prints("--- secret/nccl@1\n+++ stdin\n+NCCL_PROTO=LL\nwrote secret/nccl@2\n"));
  EXPECT_THAT(Apply("NCCL_PROTO=LL", {}, ignored), Prints(HasSubstr("nothing was written")));
  EXPECT_EQ(Stored(), "2 NCCL_ALGO=Ring NCCL_PROTO=LL");
  EXPECT_THAT(Apply("NCCL_PROTO=LL", {"--prune", "--cas", "1"}),
              FailsWithBoth("--cas", "nothing was written over secret/nccl@2"));
  EXPECT_EQ(Apply("NCCL_PROTO=LL", {"--prune", "--cas", "2"}).status, 0);
  EXPECT_EQ(Stored(), "3 NCCL_PROTO=LL");
}

TEST_F(ApplyTest, ADeletedLineIsNeverKeptUnasked) {
  for (const std::string name : {"UCX_TLS", "NCCL_IB_SL@tag:a", "NCCL_ENV_LOCKED"}) {
    const int version =
        vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"KEY", "1"}, {name, "A"}});
    for (const char* text : {"NCCL_ALGO=Ring", "NCCL_ALGO=Tree"}) {
      EXPECT_THAT(Command({"apply", "--yes", "-"}, {}, text),
                  FailsWithBoth("lacks (" + name + "); give --prune",
                                "over secret/nccl@" + std::to_string(version)));
    }
    EXPECT_EQ(Command({"diff", "--exit-code", "-"}, {}, "NCCL_ALGO=Ring").status, 3);
    EXPECT_THAT(Command({"diff", "--prune", "-"}, {}, "NCCL_ALGO=Ring").out,
                HasSubstr("-" + name + "=A\n"));
  }
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"KEY", "1"}});
  EXPECT_EQ(Command({"diff", "--exit-code", "-"}, {}, "NCCL_ALGO=Ring").status, 0);
  EXPECT_EQ(Command({"apply", "--yes", "-"}, {}, "NCCL_ALGO=Tree").status, 0);
  EXPECT_EQ(Stored(), "6 KEY=1 NCCL_ALGO=Tree");
  EXPECT_EQ(Command({"apply", "--keep", "--prune", "-"}).status, 2);
}

TEST_F(ApplyTest, WarnsOfAVersionThatWillExpireAndWritesItAgain) {
  vault.SetDeleteAfter("secret/nccl", std::chrono::hours(1));
  EXPECT_THAT(Apply("A=1").err, HasSubstr("[will-expire]"));
  EXPECT_THAT(Command({"exec", "--plugin", "--", kCommand, "check"}),
              Prints(HasSubstr("[will-expire]")));
  vault.SetDeleteAfter("secret/nccl", {});
  EXPECT_THAT(Apply("A=1"), Prints("wrote secret/nccl@3\n"));
  EXPECT_THAT(Command({"check"}), Prints(Not(HasSubstr("[will-expire]"))));
}

TEST_F(ApplyTest, CreatesAndRepairs) {
  vault.Mount("teams/ml", 2);
  EXPECT_THAT(Apply("A=1", {"teams/ml/new"}), Prints(HasSubstr("--- teams/ml/new (missing)")));
  EXPECT_EQ(Stored("teams/ml/new"), "1 A=1");
  vault.Delete("secret/nccl", 1);
  EXPECT_THAT(Apply("A=1"), Prints(HasSubstr("--- secret/nccl@1 (deleted)")));
  EXPECT_EQ(Stored(), "2 A=1");

  vault.PutRaw("secret/nccl", R"({"A":"1","NCCL_IB_SL":1,"NCCL_NET":["marked"]})");
  EXPECT_THAT(Apply("NCCL_IB_SL=1"),
              FailsWithBoth("\"NCCL_NET\" is an array", "nothing was written"));
  EXPECT_THAT(Apply("NCCL_IB_SL=1\nNCCL_NET=IB"),
              Prints(AllOf(HasSubstr("-NCCL_IB_SL=1  (not a string)"), Not(HasSubstr("marked")))));
  EXPECT_EQ(Stored(), "4 A=1 NCCL_IB_SL=1 NCCL_NET=IB");
  vault.Put("secret/nccl", {{"A", std::string(2 << 20, 'x')}});
  EXPECT_EQ(Apply("A=1").status, 0);
  EXPECT_EQ(Stored(), "6 A=1");
}

TEST_F(ApplyTest, RefusesAndSaysThatNothingWasWritten) {
  vault.Mount("old", 1);
  std::string too_many;
  for (int entry = 0; entry < 256; ++entry) too_many += "A" + std::to_string(entry) + "=1\n";
  const std::string reader = vault.CreateToken({.readable = {"secret/data/nccl"}});
  const std::map<std::string, Finished> runs = {
      {"stdin:2: NCCL_PROTO is malformed", Apply("A=1\nNCCL_PROTO=Simpel")},
      {"nearest is NCCL_ENV_LOCKED", Apply("A=1\nNCCL_ENV_LOKED=A")},
      {"holds no settings", Apply("# A=1", {"--prune"})},
      {"more than 256 entries", Apply(too_many)},
      {"may not write", Apply("A=1", {}, {{"VAULT_TOKEN", reader}})},
      {"KV v1", Apply("A=1", {"old/nccl"}, {{"NCCL_ENV_VAULT_KV_VERSION", "2"}})},
      {"no such mount", Apply("A=1", {"secrets/nccl"})},
      {"PATH is not one secret", Apply("A=1", {"secret/nccl@1"})},
      {"NCCL_ENV_VAULT_PATH is not one",
       Apply("A=1", {}, {{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/b"}})},
      {"give --yes", Command({"apply", "--keep", folder.Write("file", "A=1")}, {}, "yes\n")}};
  for (const auto& [cause, run] : runs)
    EXPECT_THAT(run, FailsWithBoth(cause, "nothing was written"));
  EXPECT_EQ(Stored(), untouched_);
}

TEST_F(ApplyTest, LintsWhatItKeeps) {
  vault.Put("secret/nccl", {{"NCCL_IB_SL", "99"}});
  EXPECT_THAT(Apply("A=1"), FailsSaying("secret/nccl@2: NCCL_IB_SL is out of range"));
  EXPECT_EQ(Apply("A=1", {"--ignore", "out-of-range:NCCL_IB_SL"}).status, 0);
}

TEST_F(ApplyTest, ALostReplyGivesExactlyOneVersion) {
  const Fault lost{.kind = Fault::kCutOff, .body = "{}", .reaches_vault = true};
  OnWrite(lost);
  EXPECT_THAT(Apply("A=1"), Prints(HasSubstr("wrote secret/nccl@2")));
  OnWrite({.status = 504, .body = "<html>", .reaches_vault = true});
  EXPECT_THAT(Apply("A=2", {}, {{"VAULT_MAX_RETRIES", "0"}}),
              Prints(HasSubstr("wrote secret/nccl@3")));
  OnWrite({.status = 503});
  EXPECT_THAT(Apply("A=3", {}, {{"VAULT_MAX_RETRIES", "0"}}),
              FailsWithBoth("503", "still holds version 3"));
  OnWrite(lost);
  vault.AddFault({.status = 503, .times = 3});
  EXPECT_THAT(Apply("A=4", {}, {{"VAULT_MAX_RETRIES", "1"}}),
              FailsWithBoth("version 3 or, if the write arrived", "diff"));
  EXPECT_EQ(Stored(), "4 A=4 NCCL_ALGO=Ring");
}

TEST_F(ApplyTest, SaysOnlyWhatItKnowsOfAWriteThatOthersOvertook) {
  vault.SetMaxVersions("secret/nccl", 1);
  // The others write while the reply to `held` is on its way.
  const auto overtake = [&](size_t held, int others) {
    vault.ClearRequests();
    Process apply({kCommand, "apply", "--yes", "--keep", "-"}, CommandEnv(), "A=1");
    EXPECT_TRUE(WaitUntil([&] { return vault.requests().size() >= held; }));
    for (int other = 0; other < others; ++other) vault.Put("secret/nccl", {{"B", "2"}});
    return apply.Wait();
  };
  const std::chrono::seconds slow(2);
  vault.AddFault({.kind = Fault::kPass, .delay = slow});
  EXPECT_THAT(overtake(1, 1),
              FailsWithBoth("has changed", "nothing was written, and version 2 is someone else's"));
  vault.AddFault({.kind = Fault::kPass, .delay = slow});
  EXPECT_THAT(overtake(1, 2),
              FailsWithBoth("has changed", "nothing was written, and Vault now holds version 4"));
  OnWrite({.status = 504, .delay = slow, .reaches_vault = true});
  EXPECT_THAT(overtake(2, 1),
              FailsWithBoth("now holds version 6", "version 5, which may have been this write"));
}

TEST_F(ApplyTest, AStrayQuoteShowsAndStoresNoSecret) {
  const std::string text = "NCCL_TOPO_FILE=\"/a\nKEY=marked\nB=\"b\n";
  EXPECT_THAT(Command({"diff", "-"}, {}, text), Prints(Not(HasSubstr("marked"))));
  EXPECT_THAT(Apply(text), FailsWithBoth("[bad-value]", "nothing was written"));
}

TEST_F(ApplyTest, AnErrorThatEchoesAValueDoesNotShowIt) {
  OnWrite({.status = 400, .body = R"({"errors":["cannot store marked-value"]})"});
  EXPECT_THAT(Apply("A=marked-value").err,
              AllOf(HasSubstr("cannot store"), Not(HasSubstr("marked"))));
}

}  // namespace
}  // namespace test_support
