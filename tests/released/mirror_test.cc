// Nodes of one release read the mirror that another writes. Never edit the sample; a new format
// version gets one of its own.

#include "cli/mirror_fixture.h"

namespace test_support {
namespace {

constexpr char kMirrorSample[] = SOURCE_DIR "/tests/released/mirror-1";

using ReleasedMirror = MirrorTest;

// Real Vault gave versions 1 and 2, and after the secret was made again, another 1.
TEST_F(ReleasedMirror, OfFormatOneOpensWholeAndCanBeAddedTo) {
  ASSERT_EQ(
      RunProcess({"sh", "-c", R"(cp -R "$0" "$1" && chmod -R go-w "$1")", kMirrorSample, mirror})
          .status,
      0);
  const Env late_job = {{"SLURM_JOB_START_TIME", "5000000000"}};
  EXPECT_EQ(Algorithm(late_job), "again");
  EXPECT_EQ(Algorithm({{"SLURM_JOB_START_TIME", "1"}}), "first");
  const Env second = {{"NCCL_ENV_VAULT_PATH", "secret/data/nccl@2"},
                      {"NCCL_ENV_VAULT_FACTS", "tag:roce"},
                      {"NCCL_IB_SL", "1"}};
  EXPECT_THAT(
      AsUser(R"("$0" exec -- sh -c 'echo "$NCCL_ALGO $UCX_TLS ${NCCL_IB_SL-locked}"')", second),
      Prints("second rc,\"é\" locked\n"));
  ASSERT_EQ(Sync().status, 0);
  EXPECT_EQ(Algorithm(late_job), "Ring");
  EXPECT_EQ(Algorithm(second), "second");
}

TEST_F(ReleasedMirror, TodaysHasEachFileMemberAndMetricOfFormatOne) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "first"}});
  ASSERT_EQ(Sync().status, 0);
  const auto shape = [](const std::string& path) {
    const Finished run = RunProcess(
        {"sh", "-c",
         R"(cd "$0" && ls versions/*.1.json && sed '/^# HELP/d; s/ [0-9]*$//' metrics.prom &&
      jq -c 'objects | .format, (paths as $path | [$path, (getpath($path) | type)])' index.json versions/*.1.json)",
         path});
    EXPECT_EQ(run.status, 0) << run.err;
    std::vector<std::string> lines;
    std::istringstream text(run.out);
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  };
  EXPECT_THAT(shape(mirror), testing::IsSupersetOf(shape(kMirrorSample)));
}

}  // namespace
}  // namespace test_support
