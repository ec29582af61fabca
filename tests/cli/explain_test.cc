#include <sys/stat.h>

#include <filesystem>

#include "cli/explain_fixture.h"

namespace test_support {
namespace {

TEST_F(ExplainTest, NamesTheOddRankAndThenWhatTheJobRanWith) {
  vault.Put("secret/nccl",
            {{"KEY", "marked"}, {"NCCL_PROTO", "Simple"}, {"NCCL_IB_SL@tag:a", "1"}});
  const std::vector<std::string> life = {"init", "get:NCCL_PROTO", "finalize"};
  const std::string log =
      Rank(3, {}, life) +
      Rank(2, {{"NCCL_ENV_VAULT_OVERRIDE", "NCCL_PROTO"}, {"NCCL_PROTO", "LL\x1b"}}) +
      Rank(1, {}, life) +
      Rank(0, {{"NCCL_ENV_VAULT_FACTS", "tag:a"}}, {"init", "get:KEY", "finalize"});
  const Finished run = Explain(log);
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.out, R"(FAULT: job 7: rank 2 had another NCCL_PROTO

rank 2 on gpu2 had another NCCL_PROTO
  NCCL_PROTO: LL\x1b from environment; ranks 1,3 had Simple from secret/nccl@2
rank 0 on gpu0 had another NCCL_IB_SL
  NCCL_IB_SL: 1 from secret/nccl@2 [tag:a]; ranks 1,3 had (unset)

ranks 1,3 on gpu1, gpu3 ran with secret/nccl@2 (2 loaded)
under nccl 2.30.7

NAME        SOURCE                 RANKS        VALUE
KEY         secret/nccl@2          all          ********
NCCL_IB_SL  secret/nccl@2 [tag:a]  rank 0       1
NCCL_PROTO  secret/nccl@2          ranks 0-1,3  Simple
NCCL_PROTO  environment            rank 2       LL\x1b

Overruled:
  NCCL_PROTO: environment overruled secret/nccl@2 on rank 2

Never asked for: none
)");
  EXPECT_EQ(Explain(log + log).out, run.out);
  EXPECT_EQ(
      RunProcess(
          {"jq", "-cj", "[.ok, (.jobs[0].runs[0].groups[1] | .ranks, .hosts, .differences)]"}, {},
          Explain(log, {"--json"}).out)
          .out,
      R"([false,"2",["gpu2"],[{"name":"NCCL_PROTO","breaks":true,"value":"LL\u001b","source":"environment","usual_value":"Simple","usual_source":"secret/nccl@2"}]])");
}

TEST_F(ExplainTest, WhatBelongsToANodeIsShownButIsNoFault) {
  vault.Put("secret/node", {{"NCCL_IB_HCA", "mlx5_3"}});
  EXPECT_THAT(
      Explain(Rank(0) + Rank(1) + Rank(2) +
              Rank(3, {{"NCCL_ENV_VAULT_PATH", "secret/node,secret/nccl"}})),
      Prints(AllOf(StartsWith("ok: job 7: all 4 ranks agree\n"), HasSubstr("rank 3  mlx5_3"))));
}

TEST_F(ExplainTest, TellsFaultsApart) {
  const std::string three = Rank(0) + Rank(1) + Rank(3);
  EXPECT_THAT(Explain(three), Faults("rank 2 left no record"));
  EXPECT_THAT(Explain(Rank(1)), Faults("ranks 0,2-3 left no record"));
  EXPECT_THAT(Explain(three + Rank(2, {{"NCCL_BUFFSIZE", "1"}})).out,
              HasSubstr("1 from environment; ranks 0-1,3 had (unset)\n"));
  EXPECT_THAT(Explain(three + Rank(2, {{"VAULT_ADDR", ""}, {"NCCL_ALGO", "Ring"}})),
              Faults("rank 2 fell back"));
  EXPECT_THAT(Explain(AllRanks({{"VAULT_ADDR", ""}, {"NCCL_ENV_VAULT_REQUIRED", "1"}})),
              Faults("ranks 0-3 failed"));
  EXPECT_THAT(Explain(Rank(0, {{"RANK", ""}}) + Rank(1, {{"RANK", ""}, {"VAULT_ADDR", ""}})),
              Faults("1 process with no rank fell back"));
  EXPECT_THAT(Explain(Rank(0, {{"WORLD_SIZE", "9223372036854775807"}})),
              Faults("ranks 1-9223372036854775806 left no record"));
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}});
  EXPECT_THAT(Explain(three + Rank(2)), Faults("rank 2 had secret/nccl@2"));
}

TEST_F(ExplainTest, JudgesStepsRestartsAndJobsApart) {
  std::string log = AllRanks({{"SLURM_STEP_ID", "0"}});
  log += AllRanks({{"SLURM_JOB_ID", "8"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  log += AllRanks({{"SLURM_STEP_ID", "1"}});
  EXPECT_THAT(Explain(log, {"--job", "7"}),
              Prints(StartsWith("ok: job 7: the ranks agree in each of its 2 runs\n")));
  log += Rank(0, {{"SLURM_STEP_ID", "1"}, {"TORCHELASTIC_RESTART_COUNT", "1"}});
  EXPECT_THAT(Explain(log, {"--using", "secret/nccl@2"}),
              ListsFault("in step 1, restart 1, ranks 1-3 left no record"));
  const Finished both = Explain(log, {"--using", "secret/nccl@1"});
  EXPECT_EQ(both.status, 1);
  EXPECT_THAT(both.out, testing::MatchesRegex(
                            "FAULT +job 7 [^\n]*secret/nccl@1,secret/nccl@2 [^\n]*no record\nok "
                            "+job 8 +[^ ]+( [0-9]+)? +20[^\n]*secret/nccl@1 +all 4 ranks agree\n"));
  EXPECT_THAT(Explain(log, {"--using", "secret/nccl@3"}), FailsSaying("no record of such a job"));
  EXPECT_THAT(Explain(log, {"--job", "9"}), FailsSaying("no record of such a job"));
}

TEST_F(ExplainTest, ComparesWhatAReaderThatCallsGetenvSees) {
  vault.Put("secret/nccl", {{"NCCL_TUNER_CONFIG_FILE", "/a"}, {"NCCL_PROTO", "Simple"}});
  const Env unexported = {{"NCCL_ENV_VAULT_EXPORT", "none"}};
  const std::string three = Rank(0) + Rank(1) + Rank(3, {{"NCCL_TUNER_CONFIG_FILE", "/b"}});
  EXPECT_THAT(Explain(three + Rank(2)), Prints(Not(HasSubstr("getenv"))));
  const Finished run = Explain(three + Rank(2, With(unexported, {{"NCCL_TUNER_CONFIG_FILE", "/b"},
                                                                 {"NCCL_PROTO", "Simple"}})));
  EXPECT_THAT(run, Faults("rank 2 had another NCCL_TUNER_CONFIG_FILE"));
  EXPECT_THAT(run.out,
              HasSubstr(": /a but by getenv /b from secret/nccl@2; ranks 0-1,3 had /a from"));
  EXPECT_THAT(Explain(three + Rank(2, unexported), {"--json"}).out, HasSubstr(R"("getenv": null)"));
  EXPECT_THAT(Explain(AllRanks(unexported)), Prints(HasSubstr("/a but by getenv (unset)")));
  EXPECT_THAT(Rank(0, With(unexported, {{"NCCL_TUNER_CONFIG_FILE", "/b\nKEY=marked"}})),
              Not(HasSubstr("marked")));
}

TEST_F(ExplainTest, JudgesTogetherWhatTorchrunRestartedTogether) {
  // The arguments are the counts of two nodes, which have two ranks each.
  const auto run = [&](const char* first, const char* second, const Env& last = {}) {
    std::string log;
    for (const int rank : {0, 2, 1, 3}) {
      const Env env = {{"TORCHELASTIC_RESTART_COUNT", rank < 2 ? first : second}};
      log += Meeting(std::string(first) + second, rank, 4,
                     Rank(rank, rank == 3 ? With(env, last) : env, {"init", "finalize"}));
    }
    return log;
  };
  std::string log = run("0", "0");
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  log += run("0", "1");
  vault.Put("secret/nccl", {{"NCCL_ALGO", "PAT"}});
  log += run("1", "1");
  EXPECT_THAT(Explain(log + log),
              Prints(AllOf(StartsWith("ok: job 7: the ranks agree in each of its 3 runs\n"),
                           Not(HasSubstr("not known")))));
  EXPECT_THAT(Explain(log + run("2", "1", {{"NCCL_PROTO", "LL"}})),
              Faults("in restart 2, rank 3 had another NCCL_PROTO"));

  // The first node failed before its NCCL started, and is the first to come back.
  log = Rank(2, {{"TORCHELASTIC_RESTART_COUNT", "0"}});
  log += run("1", "0");
  EXPECT_THAT(Explain(log).out,
              AllOf(HasSubstr("UNSURE: run 1"), HasSubstr("ranks 0-1,3 left no record"),
                    HasSubstr("ok: restart 1: all 4 ranks agree")));
}

TEST_F(ExplainTest, JudgesTogetherWhatOneMpirunStarted) {
  const auto run = [&](const char* name, const char* step) {
    const Env local = {{"OMPI_COMM_WORLD_RANK", "0"}, {"PMIX_NAMESPACE", name}};
    const Env remote = With(local, {{"SLURM_STEP_ID", step}});
    return Rank(0, local) + Rank(1, local) + Rank(2, remote) + Rank(3, remote);
  };
  std::string log = run("11", "0");
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  log += run("12", "1");
  EXPECT_THAT(Explain(log), Prints(HasSubstr("ok: MPI job 12: all 4 ranks agree")));
}

TEST_F(ExplainTest, KnowsASecretInEachSpelling) {
  const std::string three = Rank(0) + Rank(1) + Rank(3);
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}});
  for (const Env& env : {Env{{"NCCL_ENV_VAULT_MOUNT", "secret"}, {"NCCL_ENV_VAULT_PATH", "nccl"}},
                         Env{{"NCCL_ENV_VAULT_PATH", "secret/data/nccl"}}}) {
    for (const char* wanted : {"secret/nccl@2", "secret/data/nccl@2"})
      EXPECT_THAT(Explain(three + Rank(2, env), {"--using", wanted}),
                  ListsFault("rank 2 had secret/nccl@2"));
  }
}

TEST_F(ExplainTest, GivesEachRankItsOwnCauseAndLayers) {
  const std::string log =
      Rank(0) + Rank(1) + Rank(2, {{"VAULT_ADDR", ""}}) + Rank(3, {{"VAULT_TOKEN", "wrong"}});
  EXPECT_THAT(Explain(log).out, AllOf(testing::ContainsRegex("VAULT_ADDR[^\n]* on rank 2\n"),
                                      testing::ContainsRegex("403[^\n]* on rank 3\n")));
  EXPECT_EQ(RunProcess({"jq", "-cj", "[.jobs[0].runs[0].groups[1].errors[].ranks] | sort"}, {},
                       Explain(log, {"--json"}).out)
                .out,
            R"(["2","3"])");

  const Env layered = {{"NCCL_ENV_VAULT_PATH", "secret/node,secret/nccl"}};
  vault.Put("secret/node", {{"NCCL_IB_HCA", "mlx5_3"}});
  const std::string three = Rank(0) + Rank(1) + Rank(2, layered);
  EXPECT_THAT(
      Explain(three + Rank(3)),
      Prints(HasSubstr(
          "ran with secret/nccl@1 on ranks 0-1,3; secret/node@1,secret/nccl@1 on rank 2 (")));
  EXPECT_THAT(Explain(three + Rank(3), {"--json"}), Prints(HasSubstr(R"("path": "secret/node")")));
  vault.Put("secret/node", {{"NCCL_IB_HCA", "mlx5_4"}});
  const Finished run = Explain(three + Rank(3, layered));
  EXPECT_THAT(run, Faults("rank 3 had secret/node@2"));
  EXPECT_THAT(run.out, HasSubstr("; rank 2 had secret/node@1, written "));
}

TEST_F(ExplainTest, CheckGivesTheRecordThatThePluginWould) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_ALGO@host:odd", "Tree"}});
  const auto node = [&](const char* rank, const char* facts) {
    return Command({"check", "--record"}, {{"SLURM_JOB_ID", "7"},
                                           {"RANK", rank},
                                           {"WORLD_SIZE", "4"},
                                           {"NCCL_ENV_VAULT_FACTS", facts}})
        .out;
  };
  const std::string three = Rank(0) + Rank(1) + node("2", "");
  EXPECT_THAT(Explain(three + node("3", "")), Prints(StartsWith("ok")));
  EXPECT_THAT(Explain(three + node("3", "host:odd")), Faults("rank 3 had another NCCL_ALGO"));
}

TEST_F(ExplainTest, CheckEscapesControlsInItsRecord) {
  EXPECT_THAT(Command({"check", "--record"}, {{"NCCL_NET", "a\x7f\xc2\x9b"}}).out,
              HasSubstr(R"("value":"a\u007f\u009b")"));
}

TEST_F(ExplainTest, ManyRanksFitOnAScreen) {
  const std::string script = R"sh(jq -c 'range(2048) as $rank | .rank = $rank | .ranks = 2048
    | .host = "gpu\($rank / 8 | floor)"
    | .settings += [{name: "NCCL_HOSTID", source: "environment", value: "\($rank)"}]
    | if $rank % 64 == 5 then .settings[0].value = "\($rank)" else . end
    | select($rank % 64 != 9)' "$LOG" | "$0" explain -)sh";
  const Finished run = Shell(script, {{"LOG", folder.Write("log", Rank(0))}});
  EXPECT_THAT(run.out, AllOf(HasSubstr("31 more groups of ranks differ; ranks 9,73,137,"),
                             HasSubstr("(32 in all) left"), HasSubstr("(2013 more values)")));
  EXPECT_LE(CountLines(run.out), 34);
}

TEST_F(ExplainTest, PassesOverAndCountsWhatIsNoRecord) {
  const std::string last = Rank(3);
  const std::string log = "text\n" + std::string("\0\xff\n", 3) + "[pod/a] 0: " + Rank(0) +
                          last.substr(0, 90) + Rank(1) +
                          R"({"nccl_env_vault":2,"event":"init"})"
                          "\n" +
                          R"({"nccl_env_vault":1,"event":"init"})"
                          "\n" +
                          std::string(9 << 20, '\0') + Rank(2) + last.substr(0, last.size() - 1) +
                          " \x1b[0m\r";
  const Finished run = Explain(log);
  EXPECT_THAT(run, Says("UNSURE", "damaged or lost"));
  EXPECT_THAT(run.out, HasSubstr("ranks 0-3 on"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("other lines: 2\n"), HasSubstr("damaged: 2\n"),
                             HasSubstr("newer nccl-vault: 1\n")));
  EXPECT_THAT(Explain("text"), FailsSaying("found no record"));
  EXPECT_THAT(Command({"explain", "/dev/zero"}), FailsSaying("a line of more than 256 MiB"));
  EXPECT_THAT(Command({"explain", folder.Path("none")}), FailsSaying("No such file"));
  EXPECT_THAT(Command({"explain"}), FailsSaying("no job has left a record yet"));
  EXPECT_THAT(Command({"explain"}, {{"NCCL_ENV_VAULT_REPORT", "stderr"}}),
              FailsSaying("names no folder"));
}

TEST_F(ExplainTest, ReadsTheReportFolderAndOnlyItsRegularFiles) {
  const Env env = {{"NCCL_ENV_VAULT_REPORT", folder.path()},
                   {"NCCL_ENV_VAULT_JOB", std::string(400, 'j')}};
  RunSteps({"init"}, env);
  ASSERT_EQ(mkfifo(folder.Path("fifo").c_str(), 0600), 0);
  std::filesystem::create_symlink("/dev/zero", folder.Path("link"));
  const Finished run = Command({"explain", "--job", std::string(400, 'j')}, env);
  EXPECT_THAT(run, Prints(HasSubstr("its one rank got the secret")));
  EXPECT_EQ(run.err, "");
}

TEST_F(ExplainTest, KnowsASecretInEitherSpellingOnAnyMount) {
  vault.Mount("teams/ml", 2);
  for (int version = 1; version <= 2; ++version)
    vault.Put("teams/ml/nccl", {{"NCCL_ALGO", "Ring"}});
  const Env usual = {{"NCCL_ENV_VAULT_PATH", "teams/ml/nccl"}};
  const std::string log = Rank(0, usual) + Rank(1, usual) + Rank(2, usual) +
                          Rank(3, {{"NCCL_ENV_VAULT_PATH", "teams/ml/data/nccl@1"}});
  for (const char* layer : {"teams/ml/nccl@1", "teams/ml/data/nccl@2"})
    EXPECT_THAT(Explain(log, {"--using", layer}), ListsFault("rank 3 had teams/ml/nccl@1"));
}

TEST_F(ExplainTest, ACommunicatorWhoseRanksDifferedIsAFaultThoughTheRecordsAgree) {
  const std::string ranks = AllRanks();
  const auto with_communicator = [&](const std::string& verdict) {
    return ranks + Edited(ranks, R"(select(.rank == 2) | .event = "communicator" |
        .communicator = {id: "0x1", rank: 0, ranks: 2, verdict: ")" +
                                     verdict + R"("})");
  };
  for (const char* verdict : {"agree", "unchecked"}) {
    const Finished run = Explain(with_communicator(verdict));
    EXPECT_THAT(run, Says("ok", "all 4 ranks agree"));
    EXPECT_EQ(run.err, "");
  }
  EXPECT_THAT(Explain(with_communicator("differ")),
              Says("FAULT", "rank 2 met a rank with other settings"));
}

}  // namespace
}  // namespace test_support
