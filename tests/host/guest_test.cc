#include "host/host_fixture.h"

namespace test_support {
namespace {

// guest_host.cc holds the scenarios and their checks.
class GuestTest : public HostTest {
 protected:
  Finished Play(const std::string& scenario, const Env& changes = {}) const {
    // The scenarios tell the table from the environment by its values.
    return RunProcess({BUILD_DIR "/bin/guest-host", kPlugin, scenario},
                      JobEnv(With({{"NCCL_ENV_VAULT_EXPORT", "none"}}, changes)));
  }
};

MATCHER(Passes, "") {
  *result_listener << "status " << arg.status << ": " << arg.err;
  return arg.status == 0 && arg.out == "passed\n";
}

TEST_F(GuestTest, LeavesNothingBehindAfterSuccess) {
  EXPECT_THAT(Play("leaves-nothing"), Passes());
}

TEST_F(GuestTest, LeavesNothingBehindAfterARecord) {
  for (const std::string& report : {folder.path(), folder.Write("file", "")})
    EXPECT_THAT(Play("leaves-nothing", {{"NCCL_ENV_VAULT_REPORT", report}}), Passes());
}

TEST_F(GuestTest, LeavesNothingBehindAfterATimeOut) {
  vault.AddFault({.kind = Fault::kHang, .times = Fault::kAlways});
  const Finished host = Play("leaves-nothing", {{"VAULT_CLIENT_TIMEOUT", "500ms"}});
  EXPECT_THAT(host, Passes());
  EXPECT_THAT(host.err, HasSubstr("using getenv()"));
}

TEST_F(GuestTest, SurvivesAClosedStderr) {
  EXPECT_THAT(Play("closed-stderr", {{"VAULT_ADDR", ""}, {"NCCL_ENV_VAULT_REPORT", "stderr"}}),
              Passes());
}

TEST_F(GuestTest, KeepsPointersReadableAfterFinalizeAndDlclose) {
  EXPECT_THAT(Play("pointer-outlives"), Passes());
}

TEST_F(GuestTest, WorksInForkedChildren) {
  EXPECT_THAT(Play("fork"), Passes());
  EXPECT_THAT(vault.requests(), SizeIs(3));
}

TEST_F(GuestTest, OnlyTheProcessThatLoadedReportsAtFinalize) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_TYPO", "1"}});
  // Two children load for themselves; the one that finalizes its parent's load must stay silent.
  const std::string log = Play("fork", {{"NCCL_DEBUG", "INFO"}}).err;
  EXPECT_THAT(log, HasSubstr("never asked for: NCCL_TYPO"));
  EXPECT_EQ(CountLines(log), 3 + 2) << log;
}

TEST_F(GuestTest, ExportsBesideThreadsInGetenv) {
  EXPECT_THAT(Play("getenv-during-export", {{"NCCL_ENV_VAULT_EXPORT", ""}}), Passes());
}

TEST_F(GuestTest, ReadersRunThroughInitForkFinalizeAndExit) {
  EXPECT_THAT(Play("readers"), Passes());
  EXPECT_THAT(Play("readers", {{"NCCL_ENV_VAULT_REPORT", folder.path()}}), Passes());
}

// The sanitizers make system calls and handle faults themselves, and ignore mlock.
#ifndef ENV_VAULT_SANITIZED
TEST_F(GuestTest, ProtectsTheTablesPages) { EXPECT_THAT(Play("pages"), Passes()); }

TEST_F(GuestTest, LooksUpWithoutSystemCallOrAllocation) {
  EXPECT_THAT(Play("quiet-look-up"), Passes());
  EXPECT_THAT(Play("quiet-look-up", {{"NCCL_ENV_VAULT_PRECEDENCE", "env"}}), Passes());
  EXPECT_THAT(Play("quiet-look-up", {{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}}), Passes());
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_ENV_LOCKED", "NCCL_*,HO*"}});
  EXPECT_THAT(Play("quiet-look-up"), Passes());
}
#endif

}  // namespace
}  // namespace test_support
