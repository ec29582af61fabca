// The host exits, or is suspended, in the middle of init.

#include <csignal>
#include <thread>

#include "host/host_fixture.h"

namespace test_support {
namespace {

// The sanitizers defer signals, and take the memory of a parked thread for a leak.
#ifndef ENV_VAULT_SANITIZED
// The parameter is whether the host has started OpenSSL for itself.
class ExitTest : public HostTest, public testing::WithParamInterface<bool> {
 protected:
  // Four such tests make 1,000 exits.
  void ExpectCleanExits(const std::string& way) {
    EXPECT_GT(ExitDuringInit(kPlugin, way, GetParam(), 100, JobEnv()), 25);
    const Env cached = {{"NCCL_ENV_VAULT_CACHE_DIR", folder.path()},
                        {"NCCL_ENV_VAULT_CACHE_TTL", "0"},
                        {"NCCL_ENV_VAULT_REPORT", folder.Path("records")}};
    EXPECT_GT(ExitDuringInit(kPlugin, way, GetParam(), 60, JobEnv(cached)), 15);
    vault.SetSealed(true);
    EXPECT_EQ(ExitDuringInit(kPlugin, way, GetParam(), 60, JobEnv()), 60);
    vault.AddFault({.kind = Fault::kHang, .times = Fault::kAlways});
    EXPECT_EQ(ExitDuringInit(kPlugin, way, GetParam(), 30, JobEnv()), 30);
  }
};

TEST_P(ExitTest, FromAnotherThread) { ExpectCleanExits("thread"); }
TEST_P(ExitTest, FromASignalHandler) { ExpectCleanExits("signal"); }

TEST_P(ExitTest, AfterTheWorkerWasAbandoned) {
  const Env env = {{"VAULT_CLIENT_TIMEOUT", "1ms"},
                   {"NCCL_ENV_VAULT_TOKEN_FILE", folder.Write("stuck", "token")}};
  EXPECT_EQ(ExitDuringInit(kPlugin, "abandoned", GetParam(), 2, JobEnv(env)), 2);
}

INSTANTIATE_TEST_SUITE_P(OwnOpenSsl, ExitTest, testing::Bool(), testing::PrintToStringParamName());
#endif

using SuspensionTest = HostTest;

TEST_F(SuspensionTest, IsNamedAsTheCause) {
  vault.AddFault({.kind = Fault::kHang, .times = Fault::kAlways});
  Process host(PluginCommand({}), JobEnv({{"VAULT_CLIENT_TIMEOUT", "2"}}));
  ASSERT_TRUE(WaitUntil([&] { return !vault.requests().empty(); }));
  host.Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(4));
  host.Signal(SIGCONT);
  EXPECT_THAT(host.Wait().err,
              AllOf(HasSubstr("this process was suspended for "), Not(HasSubstr("DNS"))));
}

}  // namespace
}  // namespace test_support
