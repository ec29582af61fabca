// `sync` is killed, or its write fails, at each step in turn.

#include "cli/mirror_fixture.h"
#include "faults/failing_calls.h"

// The sanitizers write files of their own.
#ifndef ENV_VAULT_SANITIZED
namespace test_support {
namespace {

namespace fs = std::filesystem;

class BrokenSync : public MirrorTest, public testing::WithParamInterface<const char*> {
 protected:
  BrokenSync() { vault.Put("secret/site", {{"NCCL_PROTO", "LL"}}); }

  std::string Read() const {
    const Finished run =
        AsUser(R"("$0" pin && "$0" exec -- printenv NCCL_ALGO NCCL_PROTO)", layers);
    return run.status == 0 ? run.out : run.err;
  }

  template <typename Matcher>
  void Sweep(const Matcher& is_old, const std::string& newest) const {
    const std::string saved = folder.Path("saved");
    const bool existed = fs::exists(mirror);
    if (existed) fs::copy(mirror, saved, fs::copy_options::recursive);
    int still_old = 0;
    int already_new = 0;
    for (int call = 1;; ++call) {
      SCOPED_TRACE(call);
      fs::remove_all(mirror);
      if (existed) fs::copy(saved, mirror, fs::copy_options::recursive);
      const Finished run = RunProcess({kFailingCalls, GetParam(), std::to_string(call), kCommand,
                                       "sync", mirror, "--delay", "0"},
                                      CommandEnv(layers));
      if (run.status == kNoSeccomp) GTEST_SKIP() << run.err;
      if (run.status == kNoSuchCall) break;
      const std::string seen = Read();
      if (seen != newest) {
        EXPECT_THAT(seen, is_old);
        EXPECT_NE(run.status, 0);
      }
      if (run.status != 0) ++(seen == newest ? already_new : still_old);
      EXPECT_THAT(Sync("0", layers), Prints(testing::_));
      EXPECT_EQ(Read(), newest);
    }
    EXPECT_GE(still_old, 15);
    EXPECT_GE(already_new, 5);
  }

  const Env layers = {{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/site"}};
};

TEST_P(BrokenSync, OfANewMirrorLeavesAllOrNothing) {
  Sweep(testing::AnyOf(HasSubstr("No such file"), HasSubstr("is still empty")),
        "secret/nccl@1,secret/site@1\nRing\nLL\n");
}

TEST_P(BrokenSync, OfNewVersionsLeavesTheOldOrTheNew) {
  ASSERT_EQ(Sync("0", layers).status, 0);
  vault.Put("secret/nccl", {{"NCCL_ALGO", "between"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  vault.Put("secret/site", {{"NCCL_PROTO", "Simple"}});
  Sweep("secret/nccl@1,secret/site@1\nRing\nLL\n", "secret/nccl@3,secret/site@2\nTree\nSimple\n");
}

using SyncWithNoLocks = MirrorTest;

TEST_F(SyncWithNoLocks, NamesTheMountOption) {
  EXPECT_THAT(
      Sync("0", {{"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"}, {"FAULT_LOCKS", "none"}}),
      FailsSaying("flock or localflock"));
}

INSTANTIATE_TEST_SUITE_P(By, BrokenSync, testing::Values("kill", "writes"),
                         [](const auto& fault) { return std::string(fault.param); });

}  // namespace
}  // namespace test_support
#endif
