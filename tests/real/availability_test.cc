// The plugin on real Vault's bad days: a leader election, and a rate limit.

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <iostream>
#include <thread>

#include "mock-vault/messages.h"
#include "nccl/types.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "real/support/vault_node.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

using Instant = std::chrono::steady_clock::time_point;

Instant SteadyNow() { return std::chrono::steady_clock::now(); }

double SecondsBetween(Instant from, Instant to) {
  return std::chrono::duration<double>(to - from).count();
}

void ExpectLoadedRing(const PluginRun& run) {
  EXPECT_EQ(run.init, ncclSuccess) << run;
  EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "Ring"}}));
}

// Loads that overlap, each in its own process, and when each began and ended.
class LoadStream {
 public:
  struct Load {
    explicit Load(const Env& env) : host(PluginCommand({"NCCL_ALGO"}), env) {}
    Instant began = SteadyNow();
    Instant ended = Instant::max();
    Process host;
  };

  explicit LoadStream(Env env) : env_(std::move(env)) {}

  std::deque<Load>& loads() { return loads_; }

  // Starts a load, and watches all of them until the next one is due.
  Load& Step() {
    Load& load = loads_.emplace_back(env_);
    while (SteadyNow() < load.began + std::chrono::milliseconds(100)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      CountRunning();
    }
    return load;
  }

  int CountRunning() {
    int running = 0;
    for (Load& load : loads_) {
      if (load.host.Running()) {
        ++running;
      } else {
        load.ended = std::min(load.ended, SteadyNow());
      }
    }
    return running;
  }

  // When the first of the loads that began after `time` ended; Instant::max() if none has.
  Instant FirstEndAfter(Instant time) const {
    Instant first = Instant::max();
    for (const Load& load : loads_) {
      if (load.began > time) first = std::min(first, load.ended);
    }
    return first;
  }

 private:
  Env env_;
  std::deque<Load> loads_;
};

// Three voters, of which the first is active. TEST_RAFT_MULTIPLIER=5 gives Vault's default timing.
class RealCluster : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    const mock_vault::CertificateAuthority ca;
    for (int i = 0; i < 3; ++i) StartNode(nodes_.emplace_back(ca));
    const VaultNode::Keys keys = active().Initialize();
    active().Api("POST", "sys/storage/raft/autopilot/configuration",
                 R"({"server_stabilization_time":"1s"})");
    for (VaultNode* node : {&standby(), &third()}) {
      node->AwaitListening();
      node->Api("POST", "sys/storage/raft/join",
                mock_vault::JsonObject(
                    {{"leader_api_addr", active().address()}, {"leader_ca_cert", ca.pem()}}));
      node->Unseal(keys);
    }
    active().Api("POST", "secret/data/nccl", R"({"data":{"NCCL_ALGO":"Ring"}})");
    settings_ = {{"VAULT_ADDR", standby().address()},
                 {"VAULT_CACERT", standby().ca_file()},
                 {"VAULT_TOKEN", active().CreateReader("secret/data/nccl")},
                 {"NCCL_ENV_VAULT_REQUIRED", "1"}};
    ASSERT_TRUE(WaitUntil([this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      FlatJson state = active().Api("GET", "sys/storage/raft/autopilot/state");
      return state.contains("data.voters.2") && state["data.failure_tolerance"] == "1" &&
             LeaderSeenBy(standby()) == active().address() &&
             LeaderSeenBy(third()) == active().address();
    })) << active().process().Err();
  }

  static void StartNode(VaultNode& node) {
    const char* multiplier = getenv("TEST_RAFT_MULTIPLIER");
    node.Start("storage \"raft\" {\npath = " + mock_vault::JsonString(node.folder().path()) +
               "\nperformance_multiplier = " + (multiplier != nullptr ? multiplier : "1") +
               "\nautopilot_reconcile_interval = \"200ms\""
               "\nautopilot_update_interval = \"200ms\"\n}\n");
  }

  static std::string LeaderSeenBy(const VaultNode& node) {
    const HttpReply reply = node.Send("GET", "sys/leader");
    return reply.status == 200 ? FlattenJson(reply.body)["leader_address"] : "";
  }

  VaultNode& active() { return nodes_[0]; }
  VaultNode& standby() { return nodes_[1]; }
  VaultNode& third() { return nodes_[2]; }

  std::deque<VaultNode> nodes_;
  Env settings_;
};

TEST_F(RealCluster, EveryLoadAtAStandbySurvivesTheActiveNodesDeath) {
  constexpr int kCalmLoads = 10;
  constexpr size_t kMostLoads = 300;
  LoadStream stream(settings_);
  for (int i = 0; i < kCalmLoads; ++i) stream.Step();

  // With the third node paused no election can end, so even a slow machine gets to see the outage:
  // a load that may not retry fails, while one that began before it is still waiting.
  third().process().Signal(SIGSTOP);
  active().process().Signal(SIGKILL);
  ASSERT_EQ(active().process().Wait().status, 128 + SIGKILL);
  const Instant killed = SteadyNow();
  LoadStream::Load& first_in_outage = stream.Step();
  const PluginRun single_try = RunPlugin(With(settings_, {{"VAULT_MAX_RETRIES", "0"}}));
  EXPECT_EQ(single_try.init, ncclSystemError) << single_try;
  EXPECT_TRUE(first_in_outage.host.Running());
  third().process().Signal(SIGCONT);

  while (stream.FirstEndAfter(killed) == Instant::max() && stream.loads().size() < kMostLoads) {
    stream.Step();
  }
  for (int i = 0; i < kCalmLoads; ++i) stream.Step();
  ASSERT_TRUE(WaitUntil([&] { return stream.CountRunning() == 0; }));
  EXPECT_THAT(LeaderSeenBy(standby()), testing::AnyOf(standby().address(), third().address()));

  const Instant recovered = stream.FirstEndAfter(killed);
  int in_outage = 0;
  double slowest = 0;
  for (LoadStream::Load& load : stream.loads()) {
    ExpectLoadedRing(ParsePluginRun(load.host.Wait()));
    if (load.began > killed && load.began < recovered) ++in_outage;
    slowest = std::max(slowest, SecondsBetween(load.began, load.ended));
  }
  std::cout << stream.loads().size() << " loads, " << in_outage << " begun in an outage of "
            << SecondsBetween(killed, recovered) << " s; the slowest took " << slowest << " s\n";
}

// The parameter is whether Vault sends Retry-After.
class RealQuota : public testing::TestWithParam<bool> {};

TEST_P(RealQuota, FortyEightProcessesLoadAtTenReadsASecond) {
  REQUIRE_PEER(kVaultPeer);
  constexpr int kProcesses = 48;
  RealVault vault;
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}});
  const std::string token = vault.CreateToken({.readable = {"secret/data/nccl"}});
  vault.Api("POST", "sys/quotas/config",
            mock_vault::JsonObject(
                {{"enable_rate_limit_audit_logging", "true"},
                 {"enable_rate_limit_response_headers", GetParam() ? "true" : "false"}}));
  vault.Api("POST", "sys/quotas/rate-limit/reads", R"({"rate":10,"interval":"1s"})");
  vault.MarkAuditLog();

  const Instant began = SteadyNow();
  const Env env = With(vault.ClientEnv(token), {{"NCCL_ENV_VAULT_REQUIRED", "1"}});
  for (const PluginRun& run : RunPluginsTogether(kProcesses, env, {"NCCL_ALGO"})) {
    ExpectLoadedRing(run);
  }
  const double seconds = SecondsBetween(began, SteadyNow());

  // A load is one read, so every further request in the audit log is one that the quota refused.
  const std::vector<std::string> requests = vault.AuditedRequests();
  EXPECT_THAT(requests, testing::Each(testing::EndsWith("secret/data/nccl")));
  EXPECT_GT(std::ssize(requests), kProcesses);
  std::cout << kProcesses << " loads in " << seconds << " s; the quota refused "
            << std::ssize(requests) - kProcesses << " requests\n";

  HttpReply refusal;
  ASSERT_TRUE(WaitUntil([&] {
    refusal = SendHttp({.url = vault.address() + "/v1/secret/data/nccl",
                        .headers = {"X-Vault-Token: " + token},
                        .ca_file = vault.ca_file()});
    return refusal.status == 429;
  }));
  EXPECT_EQ(refusal.headers.contains("retry-after"), GetParam());
}

INSTANTIATE_TEST_SUITE_P(RetryAfter, RealQuota, testing::Bool(), testing::PrintToStringParamName());

}  // namespace
}  // namespace test_support
