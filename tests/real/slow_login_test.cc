// Real Vault has spent a secret id, and its reply is slow to come.

#include <deque>

#include "real/login_fixture.h"
#include "real/support/front_proxy.h"

namespace test_support {
namespace {

class RealSlowLogin : public RealVaultWithSecret {
 protected:
  static constexpr int kNodes = 6;  // Five bad logins lock a role out.

  // Each node has a single-use secret id of its own.
  std::vector<PluginRun> StartNodes(std::chrono::milliseconds delay, const std::string& timeout) {
    AddAppRole(
        *vault_,
        Reader(
            {.method = "approle", .name = "role-id", .credential = "spare", .credential_uses = 1}));
    const FrontProxy slow(vault_->address(), vault_->ca_file(), {.login_delay = delay});
    const std::string role =
        "auth/approle/role/" + vault_->Api("LIST", "auth/approle/role").at("data.keys.0");
    std::vector<Env> settings(kNodes,
                              {{"VAULT_ADDR", slow.address()}, {"VAULT_CLIENT_TIMEOUT", timeout}});
    for (Env& env : settings) {
      env = With(env, LoginBy("approle", "role-id",
                              vault_->Api("POST", role + "/secret-id", "{}").at("data.secret_id")));
    }
    vault_->MarkAuditLog();
    std::deque<Process> nodes;
    for (const Env& env : settings) nodes.emplace_back(PluginCommand({"NCCL_ALGO"}), Required(env));
    std::vector<PluginRun> runs;
    runs.reserve(kNodes);
    for (Process& node : nodes) runs.push_back(ParsePluginRun(node.Wait()));
    return runs;
  }

  void ExpectOneLoginEachAndNoLock() {
    EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), "update auth/approle/login"), kNodes);
    ExpectLoaded(Load(Direct(LoginBy("approle", "role-id", "spare"))));
  }
};

TEST_F(RealSlowLogin, SixNodesLoadAndTheRoleIsNotLocked) {
  for (const PluginRun& run : StartNodes(std::chrono::milliseconds(7200), "10")) ExpectLoaded(run);
  ExpectOneLoginEachAndNoLock();
}

TEST_F(RealSlowLogin, AReplyThatNeverComesLocksNothing) {
  for (const PluginRun& run : StartNodes(std::chrono::hours(1), "3")) {
    EXPECT_EQ(run.init, ncclSystemError);
    EXPECT_THAT(run.log, testing::HasSubstr("not repeated"));
  }
  ExpectOneLoginEachAndNoLock();
}

}  // namespace
}  // namespace test_support
