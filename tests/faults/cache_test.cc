// The node cache, when its leader dies or stops, or its disk fills. See fault_shim.c.

#include <sys/inotify.h>
#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <filesystem>

#include "host/host_fixture.h"
#include "nccl/types.h"

namespace test_support {
namespace {

using testing::Contains;
using testing::ElementsAre;

constexpr int kWaiters = 7;

class CacheFault : public HostTest {
 protected:
  CacheFault() {
    for (int i = 0; i < 32; ++i) {
      names_.push_back("NCCL_ENTRY_" + std::to_string(i));
      secret_[names_.back()] = mock_vault::RandomHex(1000);
    }
    vault.Put("secret/nccl", secret_);
  }

  Env RankEnv(const Env& changes) const {
    const char* inherited = getenv("ASAN_OPTIONS");
    const std::string asan = inherited != nullptr ? inherited : "";
    return With(JobEnv({{"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"},
                        {"ASAN_OPTIONS", asan + ":verify_asan_link_order=0"},
                        {"VAULT_CLIENT_TIMEOUT", "80"},
                        {"NCCL_ENV_VAULT_REQUIRED", "1"},
                        {"NCCL_ENV_VAULT_CACHE_DIR", folder.path()}}),
                changes);
  }

  // The leader stops as soon as it has its turn.
  void StartLeader(const Env& changes = {}) {
    leader_ = std::make_unique<Process>(PluginCommand(names_),
                                        RankEnv(With(changes, {{"FAULT_STOP", "lock"}})));
    ASSERT_TRUE(WaitUntil([&] {
      siginfo_t state{};
      return waitid(P_PID, leader_->pid(), &state, WSTOPPED | WNOHANG) == 0 && state.si_pid != 0;
    })) << leader_->Err();
  }

  void StartWaiters(const Env& changes = {}) {
    for (int i = 0; i < kWaiters; ++i) {
      waiters_.emplace_back(PluginCommand(names_), RankEnv(changes));
    }
    for (Process& waiter : waiters_) {
      ASSERT_TRUE(WaitUntil([&] { return waiter.Out().starts_with("waiting"); })) << waiter.Err();
    }
  }

  void ExpectWholeSecret(const PluginRun& run) const {
    EXPECT_EQ(run.init, ncclSuccess) << run;
    EXPECT_TRUE(run.values == secret_) << run;
  }

  std::vector<std::string> SuffixesInCache() const {
    std::vector<std::string> suffixes;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      suffixes.push_back(file.path().extension());
    }
    return suffixes;
  }

  // `reads` counts the leader's own, if it got that far.
  void ExpectWaitersSurviveKillAt(const std::string& step, size_t reads) {
    ASSERT_NO_FATAL_FAILURE(StartLeader({{"FAULT_KILL", step}}));
    ASSERT_NO_FATAL_FAILURE(StartWaiters());
    leader_->Signal(SIGCONT);
    ASSERT_EQ(leader_->Wait().status, 128 + SIGKILL);

    for (Process& waiter : waiters_) {
      const PluginRun run = ParsePluginRun(waiter.Wait());
      ExpectWholeSecret(run);
      EXPECT_EQ(run.log, "");
    }
    ExpectWholeSecret(RunPlugin(RankEnv({}), names_));  // A late rank finds the entry.
    EXPECT_THAT(vault.requests(), SizeIs(reads));
    EXPECT_THAT(SuffixesInCache(), Contains(".entry"));
  }

  void ExpectDirectReadsWhenFullAt(const std::string& step) {
    const int ranks = 4;
    for (const PluginRun& run :
         RunPluginsTogether(ranks, RankEnv({{"FAULT_FULL", step}}), names_)) {
      ExpectWholeSecret(run);
      EXPECT_THAT(run.log, AllOf(HasSubstr("node cache"), HasSubstr("No space left on device")));
      EXPECT_EQ(CountLines(run.log), 1) << run;
    }
    EXPECT_THAT(vault.requests(), SizeIs(ranks));
    EXPECT_THAT(SuffixesInCache(), IsEmpty());
  }

  Env secret_;
  std::vector<std::string> names_;
  std::unique_ptr<Process> leader_;
  std::deque<Process> waiters_;
};

TEST_F(CacheFault, LeaderKilledWithTheLock) { ExpectWaitersSurviveKillAt("lock", 1); }
TEST_F(CacheFault, LeaderKilledWhileFetching) { ExpectWaitersSurviveKillAt("fetch", 1); }
TEST_F(CacheFault, LeaderKilledHalfwayThroughWriting) { ExpectWaitersSurviveKillAt("write", 2); }
TEST_F(CacheFault, LeaderKilledBeforeRenaming) { ExpectWaitersSurviveKillAt("rename", 2); }
TEST_F(CacheFault, LeaderKilledAfterRenaming) { ExpectWaitersSurviveKillAt("renamed", 1); }

TEST_F(CacheFault, StoppedLeaderHoldsNobodyPastTheDeadline) {
  ASSERT_NO_FATAL_FAILURE(StartLeader());
  ASSERT_NO_FATAL_FAILURE(StartWaiters({{"VAULT_CLIENT_TIMEOUT", "3"}}));
  for (Process& waiter : waiters_) {
    const PluginRun run = ParsePluginRun(waiter.Wait(std::chrono::seconds(30)));
    EXPECT_EQ(run.init, ncclSystemError);
    EXPECT_THAT(run.values, IsEmpty());
    EXPECT_THAT(run.log, HasSubstr("VAULT_CLIENT_TIMEOUT"));
  }
  EXPECT_THAT(vault.requests(), IsEmpty());

  leader_->Signal(SIGCONT);
  ExpectWholeSecret(ParsePluginRun(leader_->Wait()));
  EXPECT_THAT(SuffixesInCache(), ElementsAre(".entry"));
}

TEST_F(CacheFault, WaitersReadAtOnceIfTheLeaderHasNoRoom) {
  const Env full = {{"FAULT_FULL", "write"}};
  ASSERT_NO_FATAL_FAILURE(StartLeader(full));
  ASSERT_NO_FATAL_FAILURE(StartWaiters(full));
  // No waiter gets its reply, so none would ask if it had to wait for another's turn.
  vault.AddFault({.kind = Fault::kPass});
  vault.AddFault({.kind = Fault::kHang, .times = Fault::kAlways});
  leader_->Signal(SIGCONT);
  ExpectWholeSecret(ParsePluginRun(leader_->Wait()));
  EXPECT_TRUE(
      WaitUntil([&] { return vault.requests().size() == 1 + kWaiters; }, std::chrono::seconds(30)));
}

TEST_F(CacheFault, WaitersDoNotOpenAnExpiredReadOnEachPoll) {
  const Env expiring = {{"NCCL_ENV_VAULT_CACHE_TTL", "0"}};
  ExpectWholeSecret(RunPlugin(RankEnv(expiring), names_));
  ASSERT_NO_FATAL_FAILURE(StartLeader(expiring));
  const int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    // Equal events in a row would count as one.
    if (file.path().extension() == ".entry")
      inotify_add_watch(watcher, file.path().c_str(), IN_OPEN | IN_CLOSE);
  }
  EXPECT_EQ(RunPlugin(RankEnv(With(expiring, {{"VAULT_CLIENT_TIMEOUT", "1"}}))).init,
            ncclSystemError);
  char events[100 * sizeof(inotify_event)];
  EXPECT_EQ(read(watcher, events, sizeof(events)), 4 * sizeof(inotify_event))
      << "before the wait, and after it";
  close(watcher);
}

TEST_F(CacheFault, DiskFullFromTheStart) { ExpectDirectReadsWhenFullAt("lock"); }
TEST_F(CacheFault, DiskFillsDuringTheWrite) { ExpectDirectReadsWhenFullAt("write"); }

}  // namespace
}  // namespace test_support
