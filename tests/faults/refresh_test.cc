// `refresh` is killed, or finds the disk full, at each step in turn.

#include "cli/fallback_fixture.h"
#include "faults/failing_calls.h"

// The sanitizers write files of their own.
#ifndef ENV_VAULT_SANITIZED
namespace test_support {
namespace {

class BrokenRefresh : public SiteNodeTest, public testing::WithParamInterface<const char*> {};

TEST_P(BrokenRefresh, LeavesAWholeFile) {
  const std::string old_text = top + Fallback(1, "NCCL_ALGO=Ring\n");
  const std::string new_text = top + Fallback(2, "NCCL_ALGO=Tree\n");
  PutAndSync({{"NCCL_ALGO", "Tree"}});
  int still_old = 0;
  for (int call = 1;; ++call) {
    SCOPED_TRACE(call);
    folder.Write("etc/nccl.conf", old_text);
    const Finished run =
        RunProcess({kFailingCalls, GetParam(), std::to_string(call), kCommand, "refresh", conf});
    if (run.status == kNoSeccomp) GTEST_SKIP() << run.err;
    if (run.status == kNoSuchCall) break;
    const std::string text = ReadWholeFile(conf);
    EXPECT_THAT(text, testing::AnyOf(old_text, new_text));
    if (run.status <= 1) {
      EXPECT_EQ(text == old_text, run.status == 1) << run.err;
    }
    still_old += text == old_text ? 1 : 0;
    EXPECT_EQ(Refresh().status, 0);
    EXPECT_EQ(ReadWholeFile(conf), new_text);
  }
  EXPECT_GE(still_old, 3);
}

INSTANTIATE_TEST_SUITE_P(By, BrokenRefresh, testing::Values("kill", "writes"),
                         [](const auto& fault) { return std::string(fault.param); });

}  // namespace
}  // namespace test_support
#endif
