// Random histories of a secret, of syncs that may be killed, and of jobs. If LAST_RELEASE_COMMAND
// names the nccl-vault of an earlier release, that syncs and reads too.

#include <cstdlib>
#include <random>
#include <set>

#include "faults/failing_calls.h"
#include "real/mirror_fixture.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

class MirrorModel : public RealMirror, public testing::WithParamInterface<int> {
 protected:
  struct RunningJob {
    Env env;
    std::string value;
  };

  size_t Below(size_t limit) { return random_() % limit; }

  void Write() {
    const std::string value = "write" + std::to_string(++writes_);
    const bool fits = Below(6) != 0;
    const int number = vault->Put(kSecret, {{fits ? "NCCL_ALGO" : "MY_KEY", value}});
    versions_[number] = fits ? value : "";
    versions_.erase(number - 10);
  }

  void Remove() {
    if (versions_.empty()) return;
    if (Below(5) == 0) {
      versions_.clear();
      return Purge();
    }
    const auto gone = std::prev(versions_.end(),
                                Below(3) == 0 ? 1 + static_cast<int>(Below(versions_.size())) : 1);
    Below(2) == 0 ? vault->Delete(kSecret, gone->first) : vault->Destroy(kSecret, gone->first);
    versions_.erase(gone);
  }

  std::vector<std::string> SyncBy(const std::string& command) {
    return {command, "sync", mirror, "--delay", Below(3) == 0 ? "1s" : "0"};
  }

  void SyncAndBeKilled() {
    std::vector<std::string> command = SyncBy(AnyCommand());
    command.insert(command.begin(), {kFailingCalls, "kill", std::to_string(1 + Below(70))});
    RunProcess(command, writer_env);
  }

  // A new job then gets the newest version that is live and fits, or else what it got before.
  void SyncWhole() {
    const std::string before = Read(StartedIn(100));
    const Finished run = RunProcess(SyncBy(kOurs), writer_env);
    EXPECT_EQ(run.status, versions_.empty() || versions_.rbegin()->second.empty() ? 1 : 0)
        << run.err;
    const auto wanted = std::find_if(versions_.rbegin(), versions_.rend(),
                                     [](const auto& one) { return !one.second.empty(); });
    EXPECT_EQ(Read(StartedIn(100)), wanted == versions_.rend() ? before : wanted->second);
    if (wanted == versions_.rend() || last_release_ != nullptr) return;
    EXPECT_EQ(Read(Pinned(wanted->first)), wanted->second);
  }

  void StartJob() {
    Env env = StartedIn(0);
    if (Below(3) == 0) env = With(env, Pinned(1 + static_cast<int>(Below(3))));
    const std::string value = Read(env);
    // A job whose pin the mirror lacks reads Vault.
    if (value.find("the mirror lacks") == std::string::npos) jobs_.push_back({env, value});
  }

  void ExpectKeptVersion(const RunningJob& job) const {
    EXPECT_THAT(job.value, testing::StartsWith("write"));
    EXPECT_EQ(Read(job.env), job.value);
    EXPECT_EQ(RunPlugin(UserEnv(job.env), {"NCCL_ALGO"}).values, (Env{{"NCCL_ALGO", job.value}}));
    // 0.3.0 is late to see that a pinned version was made again.
    if (last_release_ != nullptr && !job.env.contains("NCCL_ENV_VAULT_PINNED")) {
      EXPECT_EQ(Read(job.env, last_release_), job.value);
    }
  }

  std::string AnyCommand() {
    return Below(2) == 0 && last_release_ != nullptr ? last_release_ : kOurs;
  }

  std::vector<RunningJob> jobs_;
  std::map<int, std::string>
      versions_;  // The live ones. One that does not fit the mirror is empty.

 private:
  const char* const last_release_ = getenv("LAST_RELEASE_COMMAND");
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  int writes_ = 0;
};

TEST_P(MirrorModel, AJobsVersionNeverChangesAndAllReadersAgree) {
  versions_[Put("write0")] = "write0";
  SyncWhole();
  jobs_.push_back({StartedIn(0), "write0"});
  for (int step = 0; step < 120 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const size_t choice = Below(12);
    if (choice < 3) Write();
    if (choice == 3 || choice == 4) Remove();
    if (choice == 5 || choice == 6) SyncAndBeKilled();
    if (choice == 7) RunProcess(SyncBy(AnyCommand()), writer_env);
    if (choice == 8 || choice == 9) SyncWhole();
    if (choice >= 10) StartJob();
    ExpectKeptVersion(jobs_[Below(jobs_.size())]);
  }
  std::set<std::string> values;
  for (const RunningJob& job : jobs_) {
    ExpectKeptVersion(job);
    values.insert(job.value);
  }
  EXPECT_GE(values.size(), 2U);
}

INSTANTIATE_TEST_SUITE_P(Seed, MirrorModel, testing::Values(1, 2, 3));

}  // namespace
}  // namespace test_support
