// The plugin, in a process of its own, is served by real Vault Agent and real Vault Proxy.
#include "real/login_fixture.h"
#include "real/support/http_client.h"
#include "real/support/real_agent.h"

namespace test_support::agent {

using testing::Contains;
using testing::Not;

class RealSidecar : public RealVaultWithSecret {
 protected:
  // Every way to name its listeners. VAULT_AGENT_ADDR must win over Vault's own address, where a
  // client with no token would be denied.
  std::vector<Env> RoutesThrough(const RealAgent& agent) const {
    std::vector<Env> routes;
    for (const std::string& address : {agent.tcp_address(), agent.unix_address()}) {
      routes.push_back({{"VAULT_ADDR", address}});
      routes.push_back(Direct({{"VAULT_AGENT_ADDR", address}}));
    }
    return routes;
  }

  // Loads by every route. The agent renews its token when it likes, so other requests may appear.
  void ExpectServes(const RealAgent& agent, const Env& settings) {
    for (const Env& route : RoutesThrough(agent)) {
      SCOPED_TRACE(testing::PrintToString(route));
      vault_->MarkAuditLog();
      ExpectLoaded(Load(With(route, settings)));
      EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), kRead), 1);
      EXPECT_THAT(vault_->AuditedRequests(), Not(Contains(kRevoke)));
    }
  }

  bool IsLive(const std::string& token) const {
    return SendHttp({.url = vault_->address() + "/v1/auth/token/lookup-self",
                     .headers = {"X-Vault-Token: " + token},
                     .ca_file = vault_->ca_file()})
               .status == 200;
  }
};

TEST_F(RealSidecar, PluginWaitsForAgentsSink) {
  const std::string sink = dir_.Path("token");
  const Env env = Direct({{"NCCL_ENV_VAULT_TOKEN_FILE", sink}, {"VAULT_CLIENT_TIMEOUT", "80s"}});
  Process early(PluginCommand({"NCCL_ALGO"}), Required(env));
  // This one starts later and waits out its deadline, so by now the first is waiting too.
  const PluginRun impatient = Load(With(env, {{"VAULT_CLIENT_TIMEOUT", "300ms"}}));
  EXPECT_NE(impatient.init, ncclSuccess);
  EXPECT_THAT(impatient.log, testing::HasSubstr(sink));
  ASSERT_TRUE(early.Running()) << early.Err();

  const RealAgent agent(*vault_, {.sink = sink});
  ExpectLoaded(ParsePluginRun(early.Wait()));
  EXPECT_TRUE(IsLive(ReadWholeFile(sink)));
}

TEST_F(RealSidecar, WrappedSinkIsRefusedAndLeftUnspent) {
  const RealAgent agent(*vault_, {.wrap_sink = true});
  const std::string wrapping = FlattenJson(ReadWholeFile(agent.sink())).at("token");
  ExpectFailed(Load(Direct({{"NCCL_ENV_VAULT_TOKEN_FILE", agent.sink()}})), "wrapped", wrapping);
  EXPECT_THAT(vault_->AuditedRequests(), Not(Contains(kRead)));

  const FlatJson unwrapped =
      vault_->Api("POST", "sys/wrapping/unwrap", mock_vault::JsonObject({{"token", wrapping}}));
  ExpectLoaded(Load(Direct({{"VAULT_TOKEN", unwrapped.at("data.token")}})));
}

TEST_F(RealSidecar, ListenersServeAPluginThatHasNoToken) {
  for (const std::string command : {"agent", "proxy"}) {
    SCOPED_TRACE(command);
    const RealAgent agent(*vault_, {.command = command, .use_auto_auth_token = "true"});
    ASSERT_EQ(SendHttp({.url = agent.tcp_address() + "/v1/secret/data/nccl"}).status, 412)
        << "it must require the X-Vault-Request header";
    ExpectServes(agent, {});
    EXPECT_TRUE(IsLive(ReadWholeFile(agent.sink())));
  }
}

// Under "force", revoke-self would take the Proxy's token in place of the plugin's.
TEST_F(RealSidecar, LoginThroughAProxyLeavesItsTokenAlive) {
  AddAppRole(*vault_, Reader({.method = "approle", .name = "job", .credential = "s3cret"}));
  for (const bool cache : {false, true}) {
    SCOPED_TRACE(cache ? "with a cache" : "with no cache");
    const RealAgent proxy(*vault_,
                          {.command = "proxy", .use_auto_auth_token = "force", .cache = cache});
    const std::string proxy_token = ReadWholeFile(proxy.sink());
    ExpectServes(proxy, LoginBy("approle", "job", "s3cret"));
    EXPECT_TRUE(IsLive(proxy_token));

    // Given as VAULT_ADDR, this header is all that tells it from Vault.
    HttpReply login =
        SendHttp({.method = "POST",
                  .url = proxy.tcp_address() + "/v1/auth/approle/login",
                  .headers = {"X-Vault-Request: true", "Content-Type: application/json"},
                  .body = R"({"role_id":"job","secret_id":"s3cret"})"});
    EXPECT_EQ(login.status, 200);
    EXPECT_THAT(login.headers["x-cache"], testing::AnyOf("HIT", "MISS"));
  }
}

}  // namespace test_support::agent
