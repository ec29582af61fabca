// How `explain` finds a job's runs and their ranks.

#include <climits>
#include <filesystem>

#include "cli/explain_fixture.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;

class ExplainRuns : public ExplainTest {
 protected:
  std::string Ranks(const std::vector<int>& ranks, const Env& changes = {}) const {
    std::string log;
    for (const int rank : ranks) log += Rank(rank, changes);
    return log;
  }

  // Gives the records a launcher's id, and a parent of their own.
  static std::string Under(const std::string& launcher, const std::string& log) {
    return Edited(log, ".parent = .pid + 1000000 | .launcher = \"" + launcher + "\"");
  }

  const Env no_rank = {{"RANK", ""}, {"WORLD_SIZE", ""}};
  const std::vector<std::string> life = {"init", "finalize"};
};

TEST_F(ExplainRuns, RanksAndSizesThatContradictEachOtherAreAFault) {
  const std::string contradict = "ranks and sizes contradict each other: ";
  EXPECT_THAT(Explain(Ranks({0, 1, 2}, {{"WORLD_SIZE", "3"}}) + Rank(3)),
              Faults(contradict + "a size of 3 on ranks 0-2, a size of 4 on rank 3"));
  EXPECT_THAT(Explain(AllRanks({{"WORLD_SIZE", "3"}})),
              Faults(contradict + "ranks 0-3 with a size of 3"));
  EXPECT_THAT(Explain(AllRanks({{"WORLD_SIZE", ""}})), Says("UNSURE", "set WORLD_SIZE"));
}

TEST_F(ExplainRuns, AMissingRankIsBlamedOnItsOwnRun) {
  const std::string whole = Under("a", AllRanks());
  EXPECT_THAT(Explain(whole + Under("b", Ranks({0, 1, 2}))),
              Faults("in run 2, rank 3 left no record"));
  EXPECT_THAT(Explain(Ranks({0, 2, 3})).out, HasSubstr("another node's may hold it"));
}

TEST_F(ExplainRuns, CommunicatorsTieAndNumberProcessesThatHaveNothingElse) {
  const Env bare = With(no_rank, {{"SLURM_JOB_ID", ""}});
  std::string log;
  for (const int rank : {0, 1, 2}) {
    log += Meeting("0xa", rank, 3, Rank(rank, bare));
    log += Meeting("0xb", rank, 3,
                   Rank(rank, With(bare, {{"NCCL_NET", rank == 1 ? "IB" : "Socket"}})));
  }
  EXPECT_EQ(Edited(Explain(log, {"--json"}).out, "[.jobs[].runs[] | .state, .verdict]"),
            R"(["ok","all 3 ranks agree","FAULT","rank 1 had another NCCL_NET"])"
            "\n");
  EXPECT_THAT(Explain(Meeting("0xa", 0, 2, Rank(0, bare))), Says("FAULT", "rank 1 left no record"));
}

TEST_F(ExplainRuns, RunsOnAGpuWithNoNameOrRankAreToldApart) {
  for (const auto& [framework, name] : Env{{"pytorch", "NCCL_ALGO"}, {"jax", "NCCL_PROTO"}}) {
    SCOPED_TRACE(framework);
    const std::string records = SOURCE_DIR "/tests/gpu/records/" + framework + ".jsonl";
    const auto ask = [&](const char* option, const char* filter) {
      return Edited(Command({"explain", records, "--json", option}).out, filter);
    };
    EXPECT_THAT(Command({"explain", records, "--list"}),
                Prints(testing::MatchesRegex("RUN[^\n]*\n[^\n]* ok: all 3 ranks agree\n"
                                             "[^\n]* FAULT: rank 1 had another " +
                                             name + "\n")));
    EXPECT_EQ(ask("--last", "[.jobs[].runs[].groups[].ranks] | sort"), "[\"0,2\",\"1\"]\n");
    EXPECT_THAT(ask("--diff", ".differences[-1].name"), HasSubstr(name));
  }
}

TEST_F(ExplainRuns, LongRecordsSurviveAPipeThatRanksShare) {
  Env entries;
  for (int at = 0; at < 200; ++at) entries["FI_NAME_" + std::to_string(at)] = "1";
  vault.Put("secret/nccl", entries);
  const Finished ranks =
      Shell(R"(for rank in 0 1 2 3; do
      RANK=$rank "$HOST" "$NCCL_ENV_PLUGIN" init 2>&1 >/dev/null &
    done | cat)",
            {{"HOST", kPluginHost}, {"WORLD_SIZE", "4"}, {"NCCL_ENV_VAULT_REPORT", "stderr"}});
  // The kernel keeps a write of this size whole, whatever the pipe's speed.
  std::istringstream lines(ranks.out);
  for (std::string line; std::getline(lines, line);) EXPECT_LT(line.size(), size_t{PIPE_BUF});
  EXPECT_THAT(Explain(RunProcess({"sort", "-t:", "-k5"}, {}, ranks.out).out),
              Says("ok", "all 4 ranks agree"));
  EXPECT_THAT(Explain(ranks.out.substr(ranks.out.find('\n') + 1)), Says("UNSURE", "damaged"));
}

TEST_F(ExplainRuns, ASweepIsJudgedRunByRun) {
  std::string log = Under("a", AllRanks({{"NCCL_PROTO", "LL"}}));
  log += Under("b", AllRanks({{"NCCL_PROTO", "Simple"}}));
  log += Under("c", Ranks({0, 1}, {{"WORLD_SIZE", "2"}}));
  EXPECT_THAT(Explain(log), Says("ok", "each of its 3 runs"));

  // Runs at one time are told apart by where they meet.
  const auto together = [&](const char* port) {
    std::string both;
    for (const int rank : {0, 1, 2, 3}) {
      both += Rank(rank, {{"MASTER_PORT", "1"}, {"NCCL_PROTO", "LL"}});
      both += Rank(rank, {{"MASTER_PORT", port}});
    }
    return Explain(both);
  };
  EXPECT_THAT(together("2"), Says("ok", "each of its 2 runs"));
  EXPECT_THAT(together("1"), Says("UNSURE", "which of these ranks ran together"));
}

TEST_F(ExplainRuns, TimePlaysNoPart) {
  EXPECT_THAT(Explain(At("08:00:00", Ranks({0, 1})) + At("11:00:00", Ranks({2, 3}))),
              Says("ok", ""));
  EXPECT_THAT(Explain(At("08:00:00", AllRanks()) + At("11:00:00", AllRanks())),
              Says("UNSURE", "which of these ranks ran together"));
}

TEST_F(ExplainRuns, LightningsRanksAreFoundWithoutRank) {
  const auto rank = [&](int number, const Env& outer) {
    return Rank(number, With({{"RANK", ""},
                              {"NODE_RANK", std::to_string(number / 2)},
                              {"LOCAL_RANK", std::to_string(number % 2)}},
                             outer));
  };
  for (const Env& outer : {Env{}, Env{{"RANK", "0"}}}) {
    const std::string three = rank(0, outer) + rank(1, outer) + rank(3, outer);
    EXPECT_THAT(Explain(three), Faults("rank 2 left no record"));
    EXPECT_THAT(Explain(three + rank(2, outer)), Says("ok", "all 4 ranks agree"));
  }
}

TEST_F(ExplainRuns, AnInheritedRankIsNotTakenForTheProcesssOwn) {
  for (const auto& [own, size] : Env{{"SLURM_PROCID", "SLURM_NTASKS"},
                                     {"PMI_RANK", "PMI_SIZE"},
                                     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}}) {
    std::string log;
    for (const int rank : {0, 1, 2}) {
      if (rank == 2) {
        EXPECT_THAT(Explain(log), Faults("rank 2 left no record"));
      }
      log += Rank(
          rank, {{"RANK", "1"}, {"SLURM_STEP_ID", "0"}, {own, std::to_string(rank)}, {size, "3"}});
    }
    EXPECT_THAT(Explain(log), Says("ok", "all 3 ranks agree")) << own;
  }
}

TEST_F(ExplainRuns, ProcessesThatMayShareOrIgnoreATasksNumberAreUnsure) {
  const auto task = [&](int number, const Env& changes) {
    return Rank(number, With({{"SLURM_STEP_ID", "0"},
                              {"SLURM_PROCID", std::to_string(number)},
                              {"SLURM_NTASKS", "2"}},
                             changes));
  };
  std::string workers = task(0, no_rank) + task(1, no_rank);
  workers += task(0, no_rank) + task(1, no_rank);
  EXPECT_THAT(Explain(workers), Says("UNSURE", "which of these ranks ran together"));
  const Env alone = {{"RANK", "0"}, {"WORLD_SIZE", "1"}};
  EXPECT_THAT(Explain(task(0, alone) + task(1, alone)), Says("ok", "all 2 ranks"));
  EXPECT_THAT(Explain(task(0, alone) + task(1, With(alone, {{"NCCL_PROTO", "LL"}}))),
              Says("UNSURE", "may be a job of its own"));
  EXPECT_THAT(Explain(Rank(3, {{"WORLD_SIZE", ""}})), Says("UNSURE", "set WORLD_SIZE"));
}

TEST_F(ExplainRuns, NodesThatEachHaveAStepAreOneRun) {
  const auto node = [](const char* step) {
    return Env{{"SLURM_STEP_ID", step}, {"SLURM_STEP_NUM_TASKS", "1"}, {"LOCAL_WORLD_SIZE", "2"}};
  };
  EXPECT_THAT(Explain(Ranks({0, 1}, node("0")) + Ranks({2, 3}, node("1"))),
              Says("ok", "all 4 ranks"));
}

TEST_F(ExplainRuns, AProcessWithNoRankIsNoRank) {
  const Env script = With(no_rank, {{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}});
  std::string log = Rank(0, script, life);
  EXPECT_THAT(Explain(log), Says("ok", "its one rank got the secret"));
  log += Rank(0, With(script, {{"NCCL_PROTO", "LL"}}), life);
  EXPECT_THAT(Explain(log), Says("UNSURE", "have made no communicator"));
  EXPECT_THAT(Explain(AllRanks() + Rank(0, no_rank)), Prints(HasSubstr("all 4 ranks agree")));
  EXPECT_THAT(Explain(AllRanks(no_rank)), Says("UNSURE", "have made no communicator"));
}

TEST_F(ExplainRuns, ARankThatStartsNcclTwiceHasNotRestarted) {
  const Env torchrun = {{"TORCHELASTIC_RESTART_COUNT", "1"}};
  const auto with_twice = [&](const char* between) {
    const std::string first = Rank(0, torchrun, {"init", "finalize", between, "init"});
    return Explain(first + Ranks({1, 2, 3}, torchrun));
  };
  EXPECT_THAT(with_twice("setenv:A=1"), Says("ok", "all 4 ranks agree"));
  EXPECT_THAT(with_twice("setenv:NCCL_PROTO=LL"), Says("UNSURE", "rank 0 started NCCL again"));

  const std::string all = AllRanks();
  const std::string other = Rank(0);
  const std::string child = Edited(all, "select(.rank == 0) | .parent = .pid | .pid += 1");
  EXPECT_THAT(Explain(all + child), Says("ok", "all 4 ranks agree"));
  EXPECT_THAT(Explain(all + other), Says("UNSURE", "which of these ranks ran together"));
}

TEST_F(ExplainRuns, DamageMakesOnlyItsOwnJobUnsure) {
  const std::string three = Ranks({0, 1, 2});
  const std::string last = Rank(3);
  EXPECT_THAT(Explain(three + last.substr(0, last.size() - 1) + R"( {"pod": "a"})"),
              Says("ok", ""));
  for (const std::string& damaged : {last.substr(0, 200), last.substr(200),
                                     Edited(Rank(3, {}, life), R"(select(.event == "finalize"))")})
    EXPECT_THAT(Explain(three + damaged), Says("UNSURE", "damaged or lost"));
  EXPECT_THAT(Explain(three + last + Rank(0, {{"SLURM_JOB_ID", "8"}}).substr(0, 200)),
              Says("ok", ""));
  EXPECT_THAT(Explain(three + Rank(3, {{"NCCL_PROTO", "LL"}}) + last.substr(0, 200)),
              Says("FAULT", "PROTO"));

  folder.Write("records/7.gpu0.0.jsonl", three + last);
  folder.Write("records/8.gpu0.0.jsonl", last.substr(200));
  EXPECT_THAT(Command({"explain", folder.Path("records")}), Says("ok", ""));
  folder.Write("records/7.gpu1.0.jsonl", last.substr(200));
  EXPECT_EQ(Edited(Command({"explain", folder.Path("records"), "--json"}).out,
                   "[.ok, .state, .jobs[0].state, .jobs[0].runs[0].state]"),
            "[false,\"UNSURE\",\"UNSURE\",\"UNSURE\"]\n");
}

TEST_F(ExplainRuns, AFastClockHidesNoLaterJob) {
  const auto now = fs::file_time_type::clock::now();
  fs::last_write_time(
      folder.Write("r/7.gpu0.0.jsonl", Edited(AllRanks(), R"(.time = "2199" + .time[4:])")),
      now - std::chrono::minutes(1));
  folder.Write("r/8.gpu0.0.jsonl", AllRanks({{"SLURM_JOB_ID", "8"}}));
  EXPECT_THAT(Command({"explain", folder.Path("r"), "--last"}), Says("ok", "job 8"));
}

TEST_F(ExplainRuns, LastTakesTheJobThatStartedLast) {
  const Env env = {{"XDG_STATE_HOME", folder.path()}};
  const auto write = [&](const std::string& file, const std::string& log, int hours_ago) {
    fs::last_write_time(folder.Write("nccl-vault/" + file + ".0.jsonl", log),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
  };
  write("old.gpu0", Rank(0, {{"SLURM_JOB_ID", "old"}}), 0);
  write("7.gpu0", Ranks({0, 1}), 2);
  write("7.gpu2", Ranks({2, 3}), 0);
  write("ancient.gpu0", "never read", 48);
  const Finished run = Command({"explain", "--last"}, env);
  EXPECT_THAT(run, Says("ok", "job 7: all 4 ranks agree"));
  EXPECT_THAT(run.err, testing::MatchesRegex("nccl-vault: the newest record is from 20[^ ]*\n"));

  const Env nameless = {{"SLURM_JOB_ID", ""}};
  std::string log = Edited(Rank(0, nameless), R"(.time = "2000" + .time[4:])");
  log += Under("a", AllRanks(nameless));
  write("no-job-2026-01-01.gpu0", log, 0);
  EXPECT_THAT(Command({"explain", "--last"}, env), Says("ok", "a job with no name: all 4 ranks"));
  write("cut.gpu0", log.substr(0, 100), 0);
  EXPECT_THAT(Command({"explain", "--last"}, env), Says("UNSURE", "damaged"));
}

}  // namespace
}  // namespace test_support
