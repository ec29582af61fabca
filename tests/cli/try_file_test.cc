// A launcher with --file, and the comparing and repeating of its runs.

#include "cli/hand_over_fixture.h"

namespace test_support {
namespace {

using testing::ContainsRegex;

class TryFile : public HandOverTest {
 protected:
  // In the script, `try FILE COMMAND...` launches, and `ranks` is a job of two ranks.
  Finished Loop(const std::string& script, const Env& changes = {}) const {
    const Env env = {{"XDG_STATE_HOME", folder.path()}, {"VAULT_ADDR", ""}, {"VAULT_TOKEN", ""}};
    return Script("cd " + folder.path() + R"( || exit
      try() { "$0" exec --plugin --file "$1" -- bash -c "$2" "$0"; }
      ranks() { for rank in 0 1; do RANK=$rank WORLD_SIZE=2 plugin init >/dev/null; done; }
      export -f ranks; )" +
                      script,
                  With(env, changes));
  }

  const std::string file = folder.Write("try.conf", "NCCL_PROTO=LL\nMY_KEY=marked\n");
};

TEST_F(TryFile, TakesThePlaceOfTheSecret) {
  const std::string get = "plugin init get:NCCL_PROTO get:MY_KEY get:NCCL_ALGO";
  const auto got = AllOf(HasSubstr(R"("NCCL_PROTO" "LL")"), HasSubstr(R"("MY_KEY" "marked")"),
                         Not(HasSubstr("Ring")));
  EXPECT_THAT(Loop("try try.conf '" + get + "'", {{"VAULT_ADDR", vault.address()}}), Prints(got));
  EXPECT_THAT(Loop(R"sh(eval "$("$0" env --plugin --file try.conf)"; )sh" + get), Prints(got));
  EXPECT_THAT(Loop(R"(try try.conf '"$0" exec --plugin -- bash -c ")" + get + "\"'"), Prints(got));
  EXPECT_THAT(Loop("try try.conf env").out, Not(HasSubstr("marked")));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(TryFile, AShellGetsEachEditAndCanGoBackToTheSecret) {
  EXPECT_THAT(
      Loop(R"sh(take() { eval "$("$0" env --plugin "$@")"; echo "${NCCL_PROTO-} ${NCCL_ALGO-}"; }
    take --file try.conf; echo NCCL_PROTO=Simple >try.conf; take --file try.conf; take)sh",
           JobEnv()),
      Prints("LL \nSimple \n Ring\n"));
}

TEST_F(TryFile, IsRefusedIfApplyWouldRefuseIt) {
  folder.Write("bad.conf", "NCCL_BUFFSIZE=8M\n");
  const Finished run = Loop("try bad.conf 'echo started'");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out + run.err, AllOf(HasSubstr("bad.conf:1"), Not(HasSubstr("started\n"))));
  EXPECT_THAT(Loop("try missing.conf true"), FailsSaying("missing.conf"));
}

TEST_F(TryFile, ARankOnANodeWithoutItStops) {
  const Finished run = Loop("try try.conf 'rm -r " + root + "; plugin init'", JobEnv());
  EXPECT_THAT(run.err, HasSubstr("--file is not on this node"));
  EXPECT_THAT(run.out, Not(HasSubstr("init 0")));
}

TEST_F(TryFile, LiesOverAMirrorsSecretWhoseLocksHold) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"},
                            {"NCCL_PROTO", "Simple"},
                            {"NCCL_IB_SL", "1"},
                            {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}});
  ASSERT_EQ(Command({"sync", folder.Path("mirror"), "--delay", "0"}).status, 0);
  folder.Write("try.conf", "NCCL_PROTO=LL\nNCCL_IB_SL=2\n");
  EXPECT_THAT(Loop("try try.conf 'printenv NCCL_ALGO NCCL_PROTO NCCL_IB_SL'",
                   {{"NCCL_ENV_VAULT_MIRROR", folder.Path("mirror")}}),
              Prints("Ring\nLL\n1\n"));
}

TEST_F(TryFile, RunsWithNoNameAreListedAndCompared) {
  ASSERT_THAT(Loop(R"(for proto in LL LL128 Simple; do
    echo NCCL_PROTO=$proto >try.conf; try try.conf ranks; done)"),
              Prints(""));
  const Finished diff = Loop(R"("$0" explain --diff)");
  EXPECT_EQ(diff.status, 3);
  EXPECT_THAT(diff.out, ContainsRegex("NCCL_PROTO +LL128 from try.conf#.{8} +Simple from"));
  const Finished list = Loop(R"("$0" explain --list)");
  EXPECT_THAT(list, Prints(ContainsRegex("^RUN[^\n]*\n(run-[^\n]* ok: all 2 ranks agree\n){3}$")));
  const std::string first = list.out.substr(list.out.find("run-"), 12);
  const std::string last = list.out.substr(list.out.rfind("run-"), 12);
  EXPECT_THAT(Loop(R"("$0" explain --job )" + first), Prints(ContainsRegex(" all +LL\n")));
  EXPECT_THAT(Loop(R"("$0" explain --diff )" + first + " " + last).out, HasSubstr("LL from"));
}

TEST_F(TryFile, AReplayedRunHasTheSameValues) {
  ASSERT_THAT(Loop("try try.conf ranks", {{"NCCL_IB_TIMEOUT", "20"}, {"UCX_TLS", "rc,sm"}}),
              Prints(""));
  const Finished replay = Loop(R"("$0" explain --format conf | tee again.conf)");
  EXPECT_THAT(replay,
              Prints(ContainsRegex("\nNCCL_IB_TIMEOUT=20\nNCCL_PROTO=LL\nUCX_TLS=rc,sm\n$")));
  EXPECT_THAT(replay.err, AllOf(HasSubstr("MY_KEY"), Not(HasSubstr("marked"))));
  EXPECT_THAT(
      Loop(R"(try again.conf ranks; "$0" explain --json --diff | jq -r '.differences[].name')"),
      Prints("secret\nMY_KEY\n"));
}

TEST_F(TryFile, ImportWritesAFileThatReadsBackTheSame) {
  folder.Write("in.json", R"({"NCCL_IB_HCA":"=mlx5_0:1","A":"b c#d","NCCL_PROTO@gpu:H100":"LL"})");
  const Finished json = Loop(R"("$0" import in.json)");
  EXPECT_THAT(Loop(R"("$0" import in.json --format conf >out.conf && "$0" import out.conf)"),
              Prints(json.out));
  folder.Write("in.json", R"({"A":"two\nlines"})");
  EXPECT_THAT(Loop(R"("$0" import in.json --format conf)"), FailsSaying("use --format json"));
}

}  // namespace
}  // namespace test_support
