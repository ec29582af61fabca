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

TEST_F(RecordFaultTest, AJobThatFoundTheDiskFullDoesNotPassForTheOneBefore) {
  const Env env = {{"NCCL_ENV_VAULT_REPORT", folder.path()}};
  RunSteps({"init"}, With(env, {{"NCCL_ENV_VAULT_JOB", "before"}}));
  EXPECT_THAT(Command({"explain", "--last"}, env).out, testing::StartsWith("ok"));
  RunSteps({"init"}, With(env, {{"NCCL_ENV_VAULT_JOB", "last"},
                                {"FAULT_RECORD", "full"},
                                {"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"}}));
  EXPECT_THAT(Command({"explain", "--last"}, env).out, testing::StartsWith("UNSURE"));
}

TEST_F(RecordFaultTest, AFolderThatHangsHoldsNoLauncher) {
  const Env env = {{"NCCL_ENV_VAULT_REPORT", folder.Path("records")},
                   {"NCCL_VAULT_CACHE_ROOT", folder.Path("root")},
                   {"FAULT_RECORD", "hangs"},
                   {"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"}};
  EXPECT_THAT(Command({"exec", "--plugin", "--", "printenv", "NCCL_ALGO"}, env), Prints("Ring\n"));
  EXPECT_THAT(Command({"env", "--plugin", "--format", "container"}, env),
              Prints(HasSubstr("Ring")));
}
#endif

}  // namespace
}  // namespace test_support
