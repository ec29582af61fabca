#include "cli/cli_fixture.h"

namespace test_support {
namespace {

// A sanitizer takes the memory of an abandoned thread for a leak.
#ifndef ENV_VAULT_SANITIZED
using RecordFaultTest = CliTest;

TEST_F(RecordFaultTest, ASickDiskCostsOneWarning) {
  const Env env = {{"NCCL_ENV_VAULT_REPORT", folder.path()},
                   {"NCCL_ENV_VAULT_REQUIRED", "1"},
                   {"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"}};
  for (const auto& [fault, cause] :
       Env{{"full", "No space"}, {"half", "no room"}, {"hangs", "does not answer"}}) {
    const Finished host =
        RunSteps({"init", "get:NCCL_ALGO", "finalize"}, With(env, {{"FAULT_RECORD", fault}}));
    EXPECT_THAT(host, Prints("init 0\nvalue \"NCCL_ALGO\" \"Ring\"\n"));
    EXPECT_THAT(host.err, HasSubstr(cause));
    EXPECT_EQ(CountLines(host.err), 1);
  }
  // The next record follows the half one on its line.
  RunSteps({"init"}, env);
  const Finished run = Command({"explain", folder.path()});
  EXPECT_THAT(run.out, AllOf(testing::StartsWith("UNSURE"), HasSubstr("ran with secret/nccl@1")));
  EXPECT_THAT(run.err, HasSubstr("cut off or damaged: 1"));
}
#endif

}  // namespace
}  // namespace test_support
