#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

class LayersTest : public MockTest {
 protected:
  LayersTest() {
    vault.Put("secret/job", {{"A", "old job"}});
    vault.Put("secret/job", {{"A", "job"}, {"B", ""}});
    vault.Put("secret/site", {{"A", "site"}, {"B", "site"}, {"C", "site"}});
  }
};

TEST_F(LayersTest, TheFirstThatHoldsANameWins) {
  const Result<Snapshot> snapshot = LoadPath("secret/job, secret/site");
  ASSERT_THAT(snapshot, Loads(Env{{"A", "job"}, {"B", ""}, {"C", "site"}}));
  EXPECT_EQ(PathsOf(snapshot), "secret/job@2,secret/site@1");
  EXPECT_EQ(vault.requests().at(0).client_port, vault.requests().at(1).client_port);
}

TEST_F(LayersTest, OneBadLayerRejectsAll) {
  vault.PutRaw("secret/site", R"({"A":1})");
  EXPECT_THAT(LoadPath("secret/job,secret/site"),
              FailsWith(ErrorKind::kPayload, "in layer secret/site, entry \"A\""));
  EXPECT_THAT(LoadPath("secret/job,secret/none"), FailsWith(ErrorKind::kNotFound, "secret/none"));
}

TEST_F(LayersTest, ThereAreAtMostEightAndNoneIsEmpty) {
  std::string eight = "secret/job";
  for (int i = 1; i < 8; ++i) eight += ",secret/site";
  EXPECT_THAT(LoadPath(eight), Succeeds());
  EXPECT_THAT(LoadPath(eight + ",secret/job"), FailsWith(ErrorKind::kSettings, "more than 8"));
  EXPECT_THAT(LoadPath(",secret/site"), FailsWith(ErrorKind::kSettings, "empty path"));
}

TEST_F(LayersTest, AMountIsLookedUpOnce) {
  vault.Mount("teams/ml", 2);
  vault.Put("teams/ml/a", stored);
  vault.Put("teams/ml/b", stored);
  EXPECT_THAT(LoadPath("teams/ml/a,teams/ml/b,secret/nccl"), Loads(stored));
  EXPECT_THAT(TakeTargets(), SizeIs(5));
}

TEST_F(LayersTest, TheMountDecidesWhetherAPinNamesTheSecret) {
  vault.Mount("teams/ml", 2);
  for (const char* path : {"teams/ml/nccl", "secret/a/b", "secret/a/data/b"}) {
    for (int version = 1; version <= 2; ++version) vault.Put(path, stored);
  }
  const auto read = [&](const char* path, const char* pins, const char* mount = "") {
    return PathsOf(LoadPath(path, {{"NCCL_ENV_VAULT_PINNED", pins},
                                   {"NCCL_ENV_VAULT_MOUNT", mount},
                                   {"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")}}));
  };
  EXPECT_EQ(read("teams/ml/nccl", "teams/ml/data/nccl@1"), "teams/ml/nccl@1");
  EXPECT_EQ(read("teams/ml/data/nccl", "teams/ml/nccl@1"), "teams/ml/data/nccl@1");
  EXPECT_EQ(read("nccl", "teams/ml/data/nccl@1", "teams/ml"), "nccl@1");
  EXPECT_EQ(read("secret/a/b", "secret/data/a/b@1"), "secret/a/b@1");
  EXPECT_EQ(read("secret/a/b", "secret/a/data/b@1"), "secret/a/b@2");
  EXPECT_EQ(read("secret/a/data/b", "secret/a/b@9"), "secret/a/data/b@2");
  EXPECT_EQ(read("secret/a/data/b,secret/a/b", "secret/a/b@2,secret/a/data/b@1"),
            "secret/a/data/b@1,secret/a/b@2");
}

TEST_F(LayersTest, PinnedFixesOnlyTheUnpinnedPathsThatItLists) {
  const auto sources = [&](const std::string& path, const std::string& pinned) {
    return PathsOf(LoadPath(path, {{"NCCL_ENV_VAULT_PINNED", pinned}}));
  };
  EXPECT_EQ(sources("secret/site,/secret/job/", "secret/job@1,secret/other@9"),
            "secret/site@1,secret/job@1");
  EXPECT_EQ(sources("secret/data/job", "secret/job@1"), "secret/data/job@1");
  EXPECT_EQ(sources("secret/job", "secret/data/job@1"), "secret/job@1");
  EXPECT_EQ(PathsOf(LoadPath("job", {{"NCCL_ENV_VAULT_MOUNT", "secret"},
                                     {"NCCL_ENV_VAULT_PINNED", "secret/job@1"}})),
            "job@1");
  EXPECT_EQ(sources("secret/job@2", "secret/job@1"), "secret/job@2");
  EXPECT_EQ(sources("secret/job@1,secret/job", "secret/job@1,secret/job@2"),
            "secret/job@1,secret/job@2");
  EXPECT_THAT(LoadWith({{"NCCL_ENV_VAULT_PINNED", "secret/nccl"}}),
              FailsWith(ErrorKind::kSettings, "NCCL_ENV_VAULT_PINNED"));
}

// Version N is written N hours after `start`, which is long ago.
class AsOfTest : public MockTest {
 protected:
  void WriteHistory(int versions, int kept = 1000) {
    vault.SetMaxVersions("secret/log", kept);
    for (int version = 1; version <= versions; ++version) {
      vault.SetClockOffset(version * 1h - kAgo);
      vault.Put("secret/log", {{"V", std::to_string(version)}});
    }
    vault.SetClockOffset(0s);
  }
  static std::string AsText(WallTime time) { return std::to_string(time.time_since_epoch() / 1s); }
  Result<Snapshot> LoadAt(WallTime time, const std::string& path = "secret/log") {
    vault.ClearRequests();
    return LoadPath(path, {{"NCCL_ENV_VAULT_AS_OF", AsText(time)}, {"VAULT_TOKEN", reader}});
  }
  Result<Snapshot> LoadAfter(int version) { return LoadAt(start + version * 1h + 30min); }
  void KeepVaultsClockWithOurs() {
    clock.on_sleep = [this] { vault.SetClockOffset(clock.now); };
  }

  static constexpr Duration kAgo = 2000h;
  const WallTime start = clock.Now() - kAgo;
  const std::string reader = vault.CreateToken({.readable = {"secret/data/*", "old/*"}});
};

TEST_F(AsOfTest, FindsEveryVersionInFewReads) {
  WriteHistory(40);
  for (int version = 1; version <= 40; ++version) {
    EXPECT_THAT(LoadAfter(version), Loads(Env{{"V", std::to_string(version)}}));
    EXPECT_LE(vault.requests().size(), version == 40 ? 1U : (version == 39 ? 2U : 12U));
  }
  EXPECT_THAT(LoadAfter(0), FailsWith(ErrorKind::kNotFound, "first written after"));
}

TEST_F(AsOfTest, AVersionOfThatVeryInstantCounts) {
  vault.AddFault({.body = R"({"data":{"data":{},"metadata":{"version":7,
                             "created_time":"2026-01-01T00:00:00.123456789Z"}}})"});
  EXPECT_EQ(PathsOf(LoadWith({{"NCCL_ENV_VAULT_AS_OF", "2026-01-01T01:00:00.123456789+01:00"}})),
            "secret/nccl@7");
  for (const char* rest : {R"(8,"created_time":"2026-01-01T00:00:00.000000001Z"}}})",
                           R"(7,"created_time":"2026-01-01T00:00:00Z"}}})"}) {
    vault.AddFault({.body = R"({"data":{"data":{},"metadata":{"version":)"s + rest});
  }
  vault.AddFault({.status = 400});  // For a search that goes on past version 7.
  const Result<Snapshot> older = LoadWith({{"NCCL_ENV_VAULT_AS_OF", "2026-01-01T00:00:00Z"}});
  ASSERT_THAT(older, Succeeds());
  EXPECT_EQ(PathsOf(older), "secret/nccl@7");
}

TEST_F(AsOfTest, StepsOverNewerVersionsThatAreDeletedOrBad) {
  WriteHistory(5);
  vault.Destroy("secret/log", 4);
  vault.PutRaw("secret/log", R"({"V":6})");
  vault.Delete("secret/log", vault.Put("secret/log", {}));
  EXPECT_THAT(LoadAfter(3), Loads(Env{{"V", "3"}}));
  EXPECT_THAT(LoadAfter(4),
              FailsWith(ErrorKind::kNotFound, "version 4 of the secret was destroyed"));
}

TEST_F(AsOfTest, APrunedVersionIsAFailure) {
  WriteHistory(30, 10);
  EXPECT_THAT(LoadAfter(21), Loads(Env{{"V", "21"}}));
  EXPECT_THAT(LoadAfter(20), FailsWith(ErrorKind::kNotFound, "max_versions"));
}

TEST_F(AsOfTest, LeavesPinsAloneAndRefusesVersionOne) {
  WriteHistory(3);
  EXPECT_THAT(LoadAt(start, "secret/log@3"), Loads(Env{{"V", "3"}}));
  vault.Mount("old", 1);
  vault.Put("old/nccl", stored);
  EXPECT_THAT(LoadAt(start, "old/nccl"), FailsWith(ErrorKind::kSettings, "KV v1"));
}

TEST_F(AsOfTest, ATimeJustPastCostsAWaitAndNoExtraRequest) {
  KeepVaultsClockWithOurs();
  vault.SetClockOffset(-1h);
  vault.Put("secret/log", stored);
  EXPECT_THAT(LoadAt(clock.Now()), Loads(stored));
  EXPECT_THAT(vault.requests(), SizeIs(1));
  EXPECT_GT(clock.now, 0s);
}

TEST_F(AsOfTest, AReplyCountsOnlyOnceVaultsClockIsPastTheTime) {
  const WallTime time = clock.Now() + 10s;
  clock.on_sleep = [this] {
    vault.Put("secret/nccl", {{"V", "in flight"}});
    vault.SetClockOffset(clock.now);
  };
  EXPECT_THAT(LoadAt(time, "secret/nccl"), Loads(Env{{"V", "in flight"}}));
  EXPECT_GE(clock.Now(), time + 1s);
  EXPECT_THAT(LoadAt(time + 1h, "secret/nccl"), FailsWith(ErrorKind::kSettings, "Vault's clock"));
  vault.AddFault({.kind = Fault::kPass, .headers = {{"Date", "unknown"}}});
  EXPECT_THAT(LoadAt(time, "secret/nccl"), FailsWith(ErrorKind::kBadReply, "no Date header"));
}

TEST_F(AsOfTest, SettlingTakesTwoSecondsFromTheNextWholeOne) {
  const std::map<std::string, size_t> requests_by_date = {{"02", 2}, {"03", 1}};
  for (const auto& [second, requests] : requests_by_date) {
    vault.AddFault(
        {.kind = Fault::kPass, .headers = {{"Date", "Wed, 01 Jan 2020 00:00:" + second + " GMT"}}});
    EXPECT_THAT(LoadWith({{"NCCL_ENV_VAULT_AS_OF", "2020-01-01T00:00:00.5Z"}}),
                FailsWith(ErrorKind::kNotFound, "first written after"));
    EXPECT_THAT(TakeTargets(), SizeIs(requests)) << second;
  }
}

}  // namespace
}  // namespace env_vault
