#include "cli/cli_fixture.h"

namespace test_support {
namespace {

// The secret has just been written.
class TenMinuteRule : public CliTest {
 protected:
  // Says whether a rank stops. It has the variables `below` only after its launcher.
  bool Stops(const Env& above, const Env& below = {}) const {
    std::vector<std::string> arguments = Assignments(below);
    arguments.insert(arguments.begin(), {"exec", "--plugin", "--", "env"});
    arguments.insert(arguments.end(), {kPluginHost, kPlugin, "init"});
    const PluginRun run = ParsePluginRun(Command(arguments, With(cannot_compare, above)));
    EXPECT_EQ(run.init != 0, run.log.find("it changed in the ten minutes") != std::string::npos)
        << run;
    return run.init != 0;
  }

  Env cannot_compare = {{"NCCL_CUMEM_ENABLE", "0"}};
  const Env two_ranks = {{"RANK", "1"}, {"WORLD_SIZE", "2"}};
};

TEST_F(TenMinuteRule, AppliesOnlyToARankThatCannotCompare) {
  cannot_compare = {};
  EXPECT_FALSE(Stops(two_ranks));
  EXPECT_FALSE(Stops(two_ranks, {{"NCCL_ENV_VAULT_COMPARE", "warn"}}));
  EXPECT_TRUE(Stops(two_ranks, {{"NCCL_ENV_VAULT_COMPARE", "off"}}));
  EXPECT_TRUE(Stops(two_ranks, {{"NCCL_CUMEM_ENABLE", "0"}}));
  EXPECT_TRUE(Stops(two_ranks, {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin},
                                {"OTHER_ANSWERS", "NCCL_CUMEM_ENABLE=0"}}));
  EXPECT_THAT(Command({"exec", "--plugin", "--", kNcclHost, kRcclStandIn}, two_ranks).err,
              HasSubstr("cannot compare their settings (the comparison is not tested on RCCL"));
  vault.Put("secret/nccl", {{"NCCL_CUMEM_ENABLE", "0"}});
  EXPECT_TRUE(Stops(two_ranks));
}

TEST_F(TenMinuteRule, SparesTheBarePluginAndAProgramWithNoNccl) {
  const Env env = With(cannot_compare, two_ranks);
  EXPECT_EQ(RunPlugin(JobEnv(env)).init, 0);
  EXPECT_THAT(Command({"exec", "--plugin", "--", "true"}, env), Prints(""));
}

TEST_F(TenMinuteRule, AdvisesAPinForOneCommand) {
  EXPECT_THAT(
      Command({"exec", "--plugin", "--", kPluginHost, kPlugin, "init"},
              With(cannot_compare, two_ranks))
          .err,
      HasSubstr("(cuMem is off); start the job again with NCCL_ENV_VAULT_PINNED='secret/nccl@1' "
                "before the command on every node"));
  EXPECT_FALSE(Stops({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}}, two_ranks));
}

TEST_F(TenMinuteRule, TakesSeveralRanksForSeveralNodesUnlessAllAreShownToBeHere) {
  for (const Env& more : {Env{}, Env{{"LOCAL_WORLD_SIZE", "1"}}, Env{{"LOCAL_SIZE", "1"}},
                          Env{{"MASTER_ADDR", "gpu001"}},
                          Env{{"MASTER_ADDR", "localhost"}, {"LOCAL_WORLD_SIZE", "1"}}})
    EXPECT_TRUE(Stops({}, With(two_ranks, more))) << testing::PrintToString(more);
  for (const Env& more :
       {Env{{"WORLD_SIZE", "1"}}, Env{{"LOCAL_WORLD_SIZE", "2"}}, Env{{"LOCAL_SIZE", "2"}},
        Env{{"MASTER_ADDR", "127.0.0.1"}}, Env{{"MASTER_ADDR", "localhost"}},
        Env{{"MASTER_ADDR", "::1"}}, Env{{"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}},
        Env{{"SLURM_STEP_NUM_NODES", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}}})
    EXPECT_FALSE(Stops({}, With(two_ranks, more))) << testing::PrintToString(more);
}

TEST_F(TenMinuteRule, ALauncherAboveSrunOrMpirunHasPinnedForAllButOneBelowHasNot) {
  const Env of_srun = {{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_NODES", "2"}};
  const Env of_mpich = {{"PMI_SIZE", "4"}, {"MPI_LOCALNRANKS", "2"}};
  for (const Env& rank : {of_srun, of_mpich, Env{{"PMI_SIZE", "4"}}}) {
    EXPECT_FALSE(Stops({}, rank)) << testing::PrintToString(rank);
    EXPECT_TRUE(Stops(rank)) << testing::PrintToString(rank);
  }
  EXPECT_FALSE(Stops({{"SLURM_STEP_ID", "4294967290"}, {"SLURM_NNODES", "2"}}, of_srun))
      << "a launcher in salloc's shell";
  EXPECT_TRUE(Stops({{"OMPI_COMM_WORLD_RANK", "0"},
                     {"OMPI_COMM_WORLD_SIZE", "4"},
                     {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}}));
}

TEST_F(TenMinuteRule, AShellInASlurmJobMayBeOneOfSeveral) {
  EXPECT_THAT(
      Shell(R"sh(eval "$("$0" env --plugin)"; WORLD_SIZE=2 "$HOST" "$NCCL_ENV_PLUGIN" init)sh",
            With(cannot_compare, {{"SLURM_JOB_ID", "7"}, {"HOST", kPluginHost}})),
      Prints("init 5\n"));
}

TEST_F(TenMinuteRule, EndsAfterTenMinutesOrWellBeforeTheJobsStart) {
  const auto started_in = [](int seconds) {
    return Env{{"SLURM_JOB_START_TIME", std::to_string(time(nullptr) + seconds)}};
  };
  EXPECT_TRUE(Stops(started_in(5), two_ranks)) << "Slurm's clock may be ahead";
  EXPECT_FALSE(Stops(started_in(60), two_ranks));
  for (const int age : {11, 9}) {
    vault.SetClockOffset(-std::chrono::minutes(age));
    vault.Put("secret/old", {{"NCCL_ALGO", "Tree"}});
    EXPECT_EQ(Stops({{"NCCL_ENV_VAULT_PATH", "secret/old"}}, two_ranks), age < 10) << age;
  }
}

}  // namespace
}  // namespace test_support
