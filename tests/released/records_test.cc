// Users keep records. Never edit the sample; a new format version gets one of its own.

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

constexpr char kSample[] = SOURCE_DIR "/tests/released/records-1.jsonl";

using ReleasedRecords = CliTest;

TEST_F(ReleasedRecords, OfFormatOneOpenWhole) {
  const Finished run = Shell(
      R"("$0" explain --json "$SAMPLE" | jq -cj '.passed_over, (.jobs[].runs[] | [.step, .missing, .never_asked], (.groups[] | [.ranks, .outcomes, .differences[].name]), (.settings[] | [.name, .value, .source, .ranks]))')",
      {{"SAMPLE", kSample}});
  EXPECT_THAT(
      run,
      Prints(
          R"({"other_lines":0,"damaged":0,"newer":0,"unreadable_files":0}[0,"3",["MY_KEY"]])"
          R"(["0",{"loaded":1}]["1",{"cached":1},"NCCL_PROTO"]["2",{"fell-back":1},"NCCL_PROTO","NCCL_IB_SL"])"
          R"(["MY_KEY",null,"secret/nccl@7","0-1"]["NCCL_IB_SL","1","secret/nccl@7","0-1"])"
          R"(["NCCL_PROTO","LL","environment","1"]["NCCL_PROTO","Simple","secret/nccl@7","0"])"));
}

TEST_F(ReleasedRecords, TodaysHaveEachMemberOfFormatOneAndItsDigest) {
  vault.Put("secret/nccl", {{"MY_KEY", "a"},
                            {"NCCL_IB_SL@tag:roce", "1"},
                            {"NCCL_PROTO", "Simple"},
                            {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}});
  const Env env = {{"NCCL_ENV_VAULT_REPORT", "stderr"},
                   {"NCCL_ENV_VAULT_FACTS", "tag:roce"},
                   {"SLURM_JOB_ID", "1"},
                   {"SLURM_STEP_ID", "0"},
                   {"SLURM_RESTART_COUNT", "0"},
                   {"TORCHELASTIC_RESTART_COUNT", "0"},
                   {"RANK", "0"},
                   {"WORLD_SIZE", "4"}};
  const std::string today = folder.Write("today", RunSteps({"init", "finalize"}, env).err);
  const std::string lacking =
      R"(def facts: map(select(.rank == 0) | .digest, (paths as $path | [.event, $path, (getpath($path) | type)]));
    ($old | facts) - ($new | facts))";
  EXPECT_THAT(RunProcess({"jq", "-nc", "--slurpfile", "old", kSample, "--slurpfile", "new", today,
                          lacking}),
              Prints("[]\n"));
}

TEST_F(ReleasedRecords, OfTwoReleasesInOneRunAreUnsure) {
  vault.Put("secret/nccl", {{"NCCL_IB_SL", "1"}, {"NCCL_PROTO", "simple"}, {"MY_KEY", "a"}});
  // Rank 0 of the sample, and today's rank 1 with the same layer.
  const auto explain = [&](const Env& changes) {
    const Env env = {{"NCCL_ENV_VAULT_REPORT", "stderr"},
                     {"SLURM_JOB_ID", "4711"},
                     {"SLURM_STEP_ID", "0"},
                     {"TORCHELASTIC_RESTART_COUNT", "0"},
                     {"RANK", "1"}};
    return Shell(R"(jq -sc '.[0] as $old | $old, .[-1] + ($old | {time, layers, library})
                            | .ranks = 2' "$SAMPLE" "$TODAY" | "$0" explain -)",
                 {{"SAMPLE", kSample},
                  {"TODAY", folder.Write("today", RunSteps({"init"}, With(env, changes)).err)}})
        .out;
  };
  EXPECT_THAT(explain({}), AllOf(testing::StartsWith("UNSURE"), HasSubstr("records of 0.2.0")));
  // The sample's release did not record that name.
  EXPECT_THAT(explain({{"FI_PROVIDER", "efa"}}), testing::StartsWith("UNSURE"));
}

}  // namespace
}  // namespace test_support
