// Conditions, locks and OVERRIDE, through the plugin and the commands.

#include <array>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class FleetTest : public CliTest {
 protected:
  // Gives what `name` is to the plugin's getEnv, after its export, to `show`, `env` and `exec`.
  std::vector<std::string> FiveAnswers(const std::string& name, const Env& job) const {
    const auto of = [&](const Env& env) { return env.contains(name) ? env.at(name) : "unset"; };
    const Env exporting = With(job, {{"NCCL_ENV_VAULT_EXPORT", "auto"}});
    return {
        of(ParsePluginRun(RunSteps({"init", "get:" + name}, job)).values),
        of(ParsePluginRun(RunSteps({"init", "getenv:" + name}, exporting)).values),
        of(ParseAssignments(Shell(
            R"sh("$0" show --all --json --reveal | jq -r '.entries[] | "\(.name)=\(.value // "unset")"')sh",
            job))),
        of(ParseAssignments(Shell(R"(set -e; lines=$("$0" env); eval "$lines"; env)", job))),
        of(ParseAssignments(Command({"exec", "--", "env"}, job)))};
  }

  Env LockedJob() {
    vault.Put("secret/job", {{"NCCL_IB_TC", "job"},
                             {"NCCL_IB_SL", "job"},
                             {"NCCL_ALGO", "job"},
                             {"NCCL_PROTO", "job"}});
    vault.Put("secret/site",
              {{"NCCL_IB_TC", "site"}, {"NCCL_ENV_LOCKED", "NCCL_IB_*, NCCL_ENV_*"}});
    return {{"NCCL_ENV_VAULT_PATH", "secret/job,secret/site"},
            {"NCCL_ENV_VAULT_OVERRIDE", "NCCL_IB_*,NCCL_ALGO"},
            {"NCCL_IB_TC", "own"},
            {"NCCL_IB_SL", "own"},
            {"NCCL_IB_HCA", "own"},
            {"NCCL_ALGO", "own"},
            {"NCCL_PROTO", "own"},
            {"NCCL_NET", "own"}};
  }
};

TEST_F(FleetTest, AllAgreeOnLocksAndOverrides) {
  const Env job = LockedJob();
  const Env expected = {{"NCCL_IB_TC", "site"},      {"NCCL_IB_SL", "unset"},
                        {"NCCL_IB_HCA", "unset"},    {"NCCL_ALGO", "own"},
                        {"NCCL_PROTO", "job"},       {"NCCL_NET", "own"},
                        {"NCCL_ENV_LOCKED", "unset"}};
  for (const auto& [name, value] : expected)
    EXPECT_THAT(FiveAnswers(name, job), testing::Each(value)) << name;
}

TEST_F(FleetTest, ALockHoldsAgainstTheNextPluginButSparesSettings) {
  const Env job = With(LockedJob(), {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin},
                                     {"OTHER_ANSWERS", "NCCL_IB_PKEY=1"},
                                     {"OTHER_SETS", "NCCL_IB_GID_INDEX=1"},
                                     {"NCCL_ENV_VAULT_EXPORT", "auto"}});
  const PluginRun run =
      ParsePluginRun(RunSteps({"init", "get:NCCL_IB_GID_INDEX", "get:NCCL_IB_PKEY",
                               "getenv:NCCL_IB_GID_INDEX", "get:NCCL_ENV_VAULT_EXPORT"},
                              job));
  EXPECT_EQ(run.values, (Env{{"NCCL_ENV_VAULT_EXPORT", "auto"}}));
}

TEST_F(FleetTest, OneWarningNamesWhatWasOverruled) {
  const std::string line =
      "overrules the environment for: NCCL_IB_SL, NCCL_IB_TC, NCCL_PROTO, NCCL_IB_HCA; to keep "
      "yours for one run, set NCCL_ENV_VAULT_OVERRIDE=NCCL_PROTO\n";
  EXPECT_EQ(RunSteps({"init"}, LockedJob()).err, "NCCL WARN ENV/Plugin: ncclEnvVault " + line);
  EXPECT_EQ(Command({"exec", "--", "true"}, LockedJob()).err, "nccl-vault: warning: " + line);
  EXPECT_EQ(RunSteps({"init"},
                     {{"NCCL_ENV_VAULT_PATH", "secret/job,secret/site"}, {"NCCL_IB_TC", "site"}})
                .err,
            "");
}

TEST_F(FleetTest, AFreshLoadPutsBackWhatALockRemoved) {
  const Finished run = RunSteps(
      {"init", "finalize", "setenv:NCCL_ENV_VAULT_PATH=secret/nccl", "init", "getenv:NCCL_IB_HCA"},
      With(LockedJob(), {{"NCCL_ENV_VAULT_EXPORT", "auto"}}));
  EXPECT_EQ(ParsePluginRun(run).values, (Env{{"NCCL_IB_HCA", "own"}}));
}

TEST_F(FleetTest, TheShippedFileServesItsThreeKindsOfNodeFromOneRead) {
  const Finished json = Command({"import", SOURCE_DIR "/deploy/vault/fleet.conf"});
  ASSERT_EQ(json.status, 0) << json.err;
  vault.PutRaw("secret/nccl", json.out);
  const Env adapters = {{"host:a,gpu:NVIDIA H100 80GB HBM3", "=mlx5_0,mlx5_1,mlx5_4,mlx5_5"},
                        {"host:gpu017.example.org,gpu:NVIDIA H100", "=mlx5_1,mlx5_4,mlx5_5"},
                        {"host:a,gpu:NVIDIA L40S", "mlx5"},
                        {"host:a,gpu:AMD Instinct MI300X OAM", "bnxt_re"}};
  for (const auto& [facts, value] : adapters) {
    const Env job = {{"NCCL_ENV_VAULT_FACTS", facts},
                     {"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")}};
    EXPECT_THAT(FiveAnswers("NCCL_IB_HCA", job), testing::Each(value)) << facts;
    EXPECT_THAT(Command({"exec", "--plugin", "--", kCommand, "check", "--strict", "--ignore",
                         "not-on-node"},
                        job),
                Prints(HasSubstr("by the facts host:")));
  }
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

TEST_F(FleetTest, ShowAndTheLogSayWhichEntryWonAndWhy) {
  vault.Put(
      "secret/nccl",
      {{"A", "1"}, {"A@tag:x", "2"}, {"NCCL_ENV_LOCKED", "A,B,C*"}, {"ops@example.org", "3"}});
  const Env job = {{"NCCL_ENV_VAULT_FACTS", "tag:x,arch:unused"}};
  const Finished shown = Command({"show"}, job);
  EXPECT_THAT(
      shown,
      Prints("NAME             SOURCE         SHADOWS  WHY            VALUE\n"
             "A                secret/nccl@2  -        @tag:x,locked  ********\n"
             "ops@example.org  secret/nccl@2  -        -              ********\n"
             "B                secret/nccl@2  -        locked         (unset)\n"
             "C*               secret/nccl@2  -        locked         (any other is unset)\n"));
  EXPECT_EQ(shown.err, "nccl-vault: goes by the facts: tag:x\n");
  EXPECT_THAT(Shell(R"("$0" show --json | jq -c '[.entries[] | .entry, .locked]')", job),
              Prints(R"(["A@tag:x",true,"ops@example.org",false,null,true])"
                     "\n"));
  EXPECT_THAT(RunSteps({"init"}, With(job, {{"NCCL_DEBUG", "INFO"}})).err,
              AllOf(HasSubstr("goes by the facts: tag:x\n"),
                    HasSubstr("chose for this node: A@tag:x\n"), HasSubstr("locks: A, B, C*\n")));
}

TEST_F(FleetTest, ACommandPassesOnNothingThatWaitsForAVersion) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_ALGO@rccl:2.30+", "Tree"}});
  EXPECT_THAT(Command({"env"}), FailsSaying("version decides NCCL_ALGO; give --nccl"));
  EXPECT_THAT(Command({"exec", "--", "true"}), FailsSaying("version decides NCCL_ALGO"));
  EXPECT_THAT(Command({"exec", "--plugin", "--", "true"}), Prints(""));
  for (const char* command : {"show", "check"})
    EXPECT_THAT(Command({command}).err, HasSubstr("version decides NCCL_ALGO"));
  EXPECT_THAT(Command({"env", "--nccl", kRcclStandIn}), Prints(HasSubstr("Tree")));
  EXPECT_THAT(Command({"env"}, {{"NCCL_ENV_VAULT_FACTS", "nccl:2.32.3"}}),
              Prints(HasSubstr("Ring")));
}

TEST_F(FleetTest, BadInputGivesOneLineAndAppliesNothing) {
  vault.Put("secret/tie", {{"NCCL_ALGO", "Ring"}, {"A@arch:*", "1"}, {"A@arch:?*", "2"}});
  vault.Put("secret/list", {{"NCCL_ALGO", "Ring"}, {"NCCL_ENV_LOCKED@tag:elsewhere", "A B"}});
  const std::vector<std::array<std::string, 3>> cases = {
      {"PATH", "secret/tie", R"("A@arch:*" and "A@arch:?*")"},
      {"PATH", "secret/list", "is not a list of variable names"},
      {"FACTS", "rack:7", "unknown fact rack"},
      {"FACTS", "roce", "is not a list"},
      {"FACTS", "nccl:2.30", "no whole version"},
      {"FACTS", "host:a,host:b", "two values"},
      {"FACTS", "nccl:2.30.4,rccl:2.30.4", "both nccl and rccl"},
      {"OVERRIDE", "*", "bare *"}};
  for (const auto& [setting, value, cause] : cases) {
    const Env job = {{"NCCL_ENV_VAULT_" + setting, value}};
    const PluginRun run = RunPlugin(JobEnv(job), {"NCCL_ALGO"});
    EXPECT_THAT(run.values, IsEmpty());
    EXPECT_THAT(run.log, HasSubstr(cause));
    EXPECT_EQ(CountLines(run.log), 1);
    EXPECT_THAT(Command({"env"}, job), FailsSaying(cause));
    EXPECT_THAT(Command({"check"}, job).out,
                HasSubstr(setting == "PATH" ? "failed   payload" : "failed   settings"));
  }
}

TEST_F(FleetTest, PlainEnvGivesNoNodesOwnValuesToAWholeJob) {
  const Env script = {{"SLURM_JOB_ID", "7"}, {"SLURM_JOB_NUM_NODES", "2"}};
  vault.Put("secret/nccl", {{"NCCL_ALGO@tag:users", "Ring"}, {"MY_KEY@host:a", "1"}});
  EXPECT_THAT(Command({"env"}, With(script, {{"NCCL_ENV_VAULT_FACTS", "tag:users"}})),
              Prints(HasSubstr("Ring")));
  const Env tagged = {{"NCCL_CONF_FILE", folder.Write("conf", "NCCL_ENV_VAULT_FACTS=tag:users\n")}};
  EXPECT_THAT(Command({"env"}, With(script, tagged)),
              FailsSaying("each node has its own NCCL_ALGO"));

  vault.Put("secret/nccl", {{"NCCL_IB_HCA", "all"}, {"NCCL_IB_HCA@host:other", "other's"}});
  EXPECT_THAT(Command({"env"}, script), FailsSaying("source the Slurm prologue"));
  EXPECT_THAT(Command({"exec", "--", "true"}, script), FailsSaying("its own NCCL_IB_HCA"));
  EXPECT_THAT(Command({"env"}, With(script, {{"SLURM_STEP_ID", "4294967290"}})),
              FailsSaying("its own"));
  EXPECT_THAT(Command({"env"}, With(script, {{"NCCL_ENV_VAULT_PRECEDENCE", "env"},
                                             {"NCCL_IB_HCA", "users"}})),
              Prints(""));
  for (const Env& alone : {Env{{"SLURM_STEP_ID", "0"}}, Env{{"SLURM_JOB_NUM_NODES", "1"}}})
    EXPECT_THAT(Command({"env"}, With(script, alone)), Prints(HasSubstr("all")));
}

}  // namespace
}  // namespace test_support
