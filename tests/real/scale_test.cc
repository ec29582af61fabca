// Many ranks against real Vault: what they cost it, and whether they agree.

#include <atomic>
#include <future>
#include <iostream>
#include <thread>

#include "real/login_fixture.h"

namespace test_support::scale {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kRanks = 8;

// Writes version after version of secret/nccl, each with its own number as NCCL_ALGO.
class BusyWriter {
 public:
  explicit BusyWriter(const RealVault& vault)
      : done_(std::async(std::launch::async, [this, &vault] {
          while (!stopping_) {
            version_ = vault.Put("secret/nccl", {{"NCCL_ALGO", std::to_string(version_ + 1)}});
            std::this_thread::sleep_for(std::chrono::milliseconds(40));
          }
        })) {}
  ~BusyWriter() { stopping_ = true; }

  // The newest that Vault has confirmed. The next may be in flight.
  int version() const { return version_; }

  // Waits for a write that began after this call.
  void AwaitFreshVersion() const {
    const int in_flight = version_ + 1;
    if (!WaitUntil([&] { return version_ > in_flight; })) throw std::runtime_error("no new write");
  }

 private:
  std::atomic<int> version_ = 1;
  std::atomic<bool> stopping_ = false;
  std::future<void> done_;
};

class RealScale : public RealVaultWithSecret {
 protected:
  static std::vector<PluginRun> StartRanks(const Env& env, int count = kRanks) {
    return RunPluginsTogether(count, Required(env), {"NCCL_ALGO"});
  }

  std::string ReaderToken() const { return vault_->CreateToken({.readable = {"secret/data/*"}}); }

  Env WithColdCache(const Env& env) const {
    return With(env, {{"NCCL_ENV_VAULT_CACHE_DIR", dir_.Path(mock_vault::RandomHex(8))},
                      {"NCCL_ENV_VAULT_CACHE_TTL", "10m"}});
  }

  Env AppRole(const std::string& name, bool batch, int uses = 0) const {
    AddAppRole(*vault_, {.method = "approle",
                         .name = name,
                         .credential = "s3cret",
                         .readable = {"secret/data/*"},
                         .batch = batch,
                         .credential_uses = uses});
    return Direct(LoginBy("approle", name, "s3cret"));
  }

  // Every rank must load.
  std::vector<std::string> RequestsOf(const Env& env, int count = kRanks) {
    vault_->MarkAuditLog();
    for (const PluginRun& run : StartRanks(env, count)) ExpectLoaded(run);
    return vault_->AuditedRequests();
  }

  // Of 200 loads. The secret changes between one wave of ranks and the next, and during each.
  static std::set<int> VersionsSeen(const Env& env, const BusyWriter& writer) {
    std::set<int> versions;
    for (int wave = 0; wave < kWaves; ++wave) {
      for (const PluginRun& run : StartRanks(env, 200 / kWaves)) {
        EXPECT_EQ(run.init, ncclSuccess) << run;
        versions.insert(std::stoi(run.values.at("NCCL_ALGO")));
      }
      writer.AwaitFreshVersion();
    }
    std::cout << "200 loads saw " << versions.size() << " of " << writer.version() << " versions\n";
    return versions;
  }

  static void ExpectNoneStarts(const Env& env, ncclResult_t result, const std::string& cause) {
    for (const PluginRun& run : StartRanks(env)) {
      EXPECT_EQ(run.init, result) << run;
      EXPECT_EQ(run.values, Env{});
      EXPECT_THAT(run.log, HasSubstr(cause));
    }
  }

  static constexpr int kWaves = 20;
};

TEST_F(RealScale, SixtyFourRanksOnAColdCacheMakeOneRequest) {
  EXPECT_THAT(RequestsOf(WithColdCache(vault_->ClientEnv(ReaderToken())), 64), ElementsAre(kRead));
}

TEST_F(RealScale, EightRanksShareASingleUseSecretId) {
  const Env once = AppRole("once", /*batch=*/false, /*uses=*/1);
  EXPECT_THAT(RequestsOf(WithColdCache(once)),
              ElementsAre("update auth/approle/login", kRead, kRevoke));
  ExpectFailed(Load(once), "invalid role or secret ID", "s3cret");  // It is indeed spent.
}

TEST_F(RealScale, RequestsOfOneNode) {
  vault_->Put("secret/team", {{"NCCL_ALGO", "Tree"}});
  vault_->Put("secret/site", {{"NCCL_PROTO", "Simple"}});
  const std::tuple<const char*, Env, size_t> logins[] = {
      {"token", vault_->ClientEnv(ReaderToken()), 0},
      {"AppRole, batch token", AppRole("batch", /*batch=*/true), 1},
      {"AppRole, service token", AppRole("service", /*batch=*/false), 2}};
  const std::pair<const char*, size_t> paths[] = {{"secret/nccl", 1},
                                                  {"secret/nccl,secret/team,secret/site", 3}};
  for (const auto& [login, env, login_requests] : logins) {
    for (const auto& [path, layers] : paths) {
      const Env job = With(env, {{"NCCL_ENV_VAULT_PATH", path}});
      const size_t direct = RequestsOf(job).size();
      const size_t cached = RequestsOf(WithColdCache(job)).size();
      std::cout << kRanks << " ranks, " << login << ", " << layers << " layer(s): " << direct
                << " requests, " << cached << " with the cache\n";
      EXPECT_EQ(direct, kRanks * (login_requests + layers));
      EXPECT_EQ(cached, login_requests + layers);
    }
  }
}

TEST_F(RealScale, OneAsOfGivesOneVersionWhileTheSecretChanges) {
  vault_->SetMaxVersions("secret/nccl", 100000);
  const Env reader = vault_->ClientEnv(ReaderToken());
  const BusyWriter writer(*vault_);
  writer.AwaitFreshVersion();

  const int oldest = writer.version();
  const std::string now = mock_vault::Rfc3339(std::chrono::system_clock::now());
  const int newest = writer.version() + 1;
  EXPECT_THAT(VersionsSeen(With(reader, {{"NCCL_ENV_VAULT_AS_OF", now}}), writer),
              ElementsAre(testing::AllOf(testing::Ge(oldest), testing::Le(newest))));
}

TEST_F(RealScale, WithoutAsOfRanksSeeSeveralVersions) {
  const Env reader = vault_->ClientEnv(ReaderToken());
  const BusyWriter writer(*vault_);
  writer.AwaitFreshVersion();
  EXPECT_THAT(VersionsSeen(reader, writer), testing::SizeIs(testing::Ge(kWaves)));
}

TEST_F(RealScale, StaleEntryOutlastsASealButNotARevocation) {
  const std::string token = ReaderToken();
  const Env unpinned =
      With(WithColdCache(vault_->ClientEnv(token)), {{"NCCL_ENV_VAULT_CACHE_TTL", "1ms"},
                                                     {"NCCL_ENV_VAULT_STALE_IF_ERROR", "1h"},
                                                     {"VAULT_MAX_RETRIES", "0"}});
  const Env pinned = With(unpinned, {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}});
  ExpectLoaded(Load(unpinned));
  ExpectLoaded(Load(pinned));

  vault_->SetSealed(true);
  for (const PluginRun& run : StartRanks(pinned)) {
    EXPECT_EQ(run.init, ncclSuccess);
    EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "Ring"}}));
    EXPECT_THAT(run.log, testing::ContainsRegex("stale.* [0-9][0-9.ms ]+ old.*sealed"));
  }
  ExpectNoneStarts(unpinned, ncclSystemError, "sealed");
  ExpectNoneStarts(With(pinned, {{"NCCL_ENV_VAULT_STALE_IF_ERROR", "1ms"}}), ncclSystemError,
                   "sealed");

  vault_->SetSealed(false);
  vault_->Revoke(token);
  ExpectNoneStarts(pinned, ncclInvalidUsage, "token");

  // A later outage must not bring the withdrawn access back.
  vault_->SetSealed(true);
  ExpectNoneStarts(pinned, ncclSystemError, "sealed");
}

}  // namespace test_support::scale
