#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/file.h"
#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

namespace fs = std::filesystem;

class CacheTest : public MockTest {
 protected:
  Result<Snapshot> LoadCached(const Env& changes = {}) {
    return LoadWith(
        With({{"NCCL_ENV_VAULT_CACHE_DIR", cache}, {"VAULT_MAX_RETRIES", "0"}}, changes));
  }
  std::vector<std::string> Files() const {
    std::vector<std::string> paths;
    for (const auto& entry : fs::directory_iterator(cache)) paths.push_back(entry.path());
    return paths;
  }

  // Seals Vault, fails one load, and takes the lock as a leader would.
  FileDescriptor LockDuringAnOutage() {
    EXPECT_THAT(LoadCached(), Succeeds());
    fs::path entry = Files().at(0);
    fs::remove(entry);
    vault.SetSealed(true);
    EXPECT_THAT(LoadCached(), Not(Succeeds()));
    FileDescriptor lock(open(entry.replace_extension(".lock").c_str(), O_CREAT | O_RDWR, 0600));
    EXPECT_EQ(flock(lock.get(), LOCK_EX), 0);
    return lock;
  }

  const std::string cache = folder.Path("job/cache");
  const Env stale = {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1"},
                     {"NCCL_ENV_VAULT_STALE_IF_ERROR", "1h"}};
};

TEST_F(CacheTest, AReadIsReusedForTheTtl) {
  EXPECT_EQ(LoadCached()->cache_age, std::nullopt);
  vault.Put("secret/nccl", {{"NEW", "1"}});
  clock.now += 30s;
  const Result<Snapshot> reused = LoadCached();
  ASSERT_THAT(reused, Loads(stored));
  EXPECT_EQ(PathsOf(reused), "secret/nccl@1");
  EXPECT_GE(reused->cache_age, 30s);
  EXPECT_THAT(TakeTargets(), SizeIs(1));
  clock.now += 30s;
  EXPECT_THAT(LoadCached(), Loads(Env{{"NEW", "1"}}));
  clock.now -= 1h;
  EXPECT_EQ(LoadCached()->cache_age, std::nullopt) << "an entry from the future is a miss";
}

TEST_F(CacheTest, FilesArePrivateAndShowNothing) {
  ASSERT_THAT(LoadCached(), Succeeds());
  ASSERT_THAT(Files(), SizeIs(1));
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(Files()[0]).permissions(), fs::perms(0600));
  EXPECT_THAT(test_support::ReadWholeFile(Files()[0]),
              AllOf(Not(HasSubstr("Ring")), Not(HasSubstr("NCCL_")), Not(HasSubstr("hvs."))));
}

TEST_F(CacheTest, EverySettingThatCanChangeTheAnswerHasItsOwnEntry) {
  const mock_vault::KeyPair pair = vault.ca().Issue("rank");
  const Env approle = {{"NCCL_ENV_VAULT_AUTH", "approle"},
                       {"NCCL_ENV_VAULT_ROLE", "a"},
                       {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "1")}};
  const std::vector<Env> requests = {
      {},
      {{"VAULT_TOKEN", vault.CreateToken({})}},
      {{"VAULT_ADDR", "https://localhost:" + std::to_string(vault.port())}},
      {{"VAULT_ADDR", vault.address() + "/prefix"}},
      {{"VAULT_NAMESPACE", "team"}},
      {{"VAULT_HEADERS", R"({"Access":"1"})"}},
      {{"VAULT_CACERT", folder.Write("ca.pem", mock_vault::CertificateAuthority().pem())}},
      {{"VAULT_SKIP_VERIFY", "1"}},
      {{"VAULT_TLS_SERVER_NAME", "localhost"}},
      {{"VAULT_CLIENT_CERT", folder.Write("cert", pair.certificate_pem)},
       {"VAULT_CLIENT_KEY", folder.Write("key", pair.key_pem)}},
      {{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/nccl"}},
      {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}},
      {{"NCCL_ENV_VAULT_MOUNT", "secret"}},
      {{"NCCL_ENV_VAULT_KV_VERSION", "1"}},
      {{"NCCL_ENV_VAULT_AS_OF", "1000"}},
      {{"NCCL_ENV_VAULT_AS_OF", "1000.5"}},
      approle,
      With(approle, {{"NCCL_ENV_VAULT_AUTH", "jwt"}}),
      With(approle, {{"NCCL_ENV_VAULT_AUTH_MOUNT", "other"}}),
      With(approle, {{"NCCL_ENV_VAULT_ROLE", "b"}}),
      With(approle, {{"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id2", "2")}})};
  for (size_t i = 0; i < requests.size(); ++i) {
    static_cast<void>(LoadCached(requests[i]));
    ASSERT_THAT(Files(), SizeIs(i + 1)) << testing::PrintToString(requests[i]);
  }
}

TEST_F(CacheTest, ADamagedOrForeignEntryIsAMiss) {
  ASSERT_THAT(LoadCached(), Succeeds());
  const std::string path = Files().at(0);
  const std::string good = test_support::ReadWholeFile(path);
  std::vector<std::string> damaged = {"", good.substr(0, good.size() - 1), good + "x"};
  for (const size_t at : {size_t{4}, size_t{6}, good.size() / 2, good.size() - 1}) {
    damaged.push_back(good);
    damaged.back()[at] ^= 2;  // Byte 4 is the format version.
  }
  ASSERT_THAT(LoadCached({{"VAULT_NAMESPACE", "other"}}), Succeeds());
  damaged.push_back(test_support::ReadWholeFile(Files()[Files()[0] == path ? 1 : 0]));
  for (const std::string& bytes : damaged) {
    std::ofstream(path, std::ios::binary) << bytes;
    const Result<Snapshot> snapshot = LoadCached();
    ASSERT_THAT(snapshot, Loads(stored));
    EXPECT_EQ(snapshot->cache_age, std::nullopt);
    EXPECT_THAT(progress.warnings, IsEmpty());
  }
}

TEST_F(CacheTest, APayloadAtTheLimitIsShared) {
  std::string json = R"({"A":"1")";
  for (int i = 0; i < 255; ++i)
    json += ",\"" + std::to_string(i) + "\":\"" + std::string(4095, 'v') + "\"";
  json.insert(6, 1048575 - json.size(), 'v');
  vault.PutRaw("secret/nccl", json + "}");
  ASSERT_THAT(LoadCached(), Succeeds());
  EXPECT_NE(LoadCached()->cache_age, std::nullopt);
}

TEST_F(CacheTest, AnUnsafeFolderIsAWarningAndADirectRead) {
  std::map<std::string, std::string> cases = {{folder.Write("file", ""), "Not a directory"}};
  for (const int mode : {0770, 01707}) {
    const std::string path = folder.Path(std::to_string(mode));
    ASSERT_EQ(mkdir(path.c_str(), 0700) + chmod(path.c_str(), mode), 0);
    cases[path] = "other users can write";
  }
  const std::string foreign = geteuid() == 0 ? folder.Path("foreign") : "/usr";
  if (geteuid() == 0) {
    ASSERT_EQ(mkdir(foreign.c_str(), 0700) + chown(foreign.c_str(), 1, 1), 0);
  }
  cases[foreign] = "another user owns it";
  for (const auto& [path, cause] : cases) {
    EXPECT_THAT(LoadCached({{"NCCL_ENV_VAULT_CACHE_DIR", path}}), Loads(stored));
    EXPECT_THAT(progress.warnings, ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(CacheTest, AFolderOrEntryThatCannotBeWrittenIsAWarning) {
  fs::create_symlink(folder.Path("gone"), folder.Path("link"));
  EXPECT_THAT(LoadCached({{"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("link/cache")}}), Loads(stored));
  EXPECT_THAT(progress.warnings, ElementsAre(HasSubstr("No such file")));
  ASSERT_THAT(LoadCached(), Succeeds());
  const std::string entry = Files().at(0);
  fs::remove(entry);
  fs::create_directory(entry);
  EXPECT_THAT(LoadCached(), Loads(stored));
  EXPECT_THAT(progress.warnings, ElementsAre(HasSubstr("Is a directory")));
  EXPECT_THAT(Files(), ElementsAre(entry));
}

TEST_F(CacheTest, ARefusedLoginIsRememberedForTheTtl) {
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"}, {"NCCL_ENV_VAULT_ROLE", "unknown"}};
  for (int rank = 0; rank < 8; ++rank) {
    EXPECT_THAT(LoadCached(login), FailsWith(ErrorKind::kLoginRefused, "approle login"));
    EXPECT_EQ(progress.phase, Phase::kCredential);
  }
  EXPECT_THAT(TakeTargets(), SizeIs(1));
  clock.now += 60s;
  EXPECT_THAT(LoadCached(login), Not(Succeeds()));
  EXPECT_THAT(TakeTargets(), SizeIs(1));
}

TEST_F(CacheTest, AnOutageIsSharedOnlyWithThoseWhoWaited) {
  FileDescriptor lock = LockDuringAnOutage();
  vault.ClearRequests();
  EXPECT_THAT(LoadCached(), FailsWith(ErrorKind::kUnavailable, "did not finish"));
  EXPECT_EQ(clock.now, 30s);

  clock.on_sleep = [&] {  // While this load waits, another leads and fails.
    lock = FileDescriptor();
    EXPECT_THAT(LoadCached(), Not(Succeeds()));
    vault.SetSealed(false);
  };
  EXPECT_THAT(LoadCached(), FailsWith(ErrorKind::kUnavailable, "shared through the node cache"));
  EXPECT_THAT(TakeTargets(), SizeIs(1));
  EXPECT_THAT(LoadCached(), Loads(stored));
  EXPECT_THAT(Files(), SizeIs(1));
}

TEST_F(CacheTest, AWaiterWithMoreTimeOutlastsItsLeadersOutage) {
  FileDescriptor lock = LockDuringAnOutage();
  clock.on_sleep = [&] {
    lock = FileDescriptor();
    EXPECT_THAT(LoadCached({{"VAULT_CLIENT_TIMEOUT", "2"}}),
                FailsWith(ErrorKind::kUnavailable, "sealed"));
    vault.SetSealed(false);
  };
  EXPECT_THAT(LoadCached(), Loads(stored));
}

TEST_F(CacheTest, ALostLoginIsRememberedForTheTtl) {
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", "role"},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "1")}};
  vault.AddFault({.status = 504});
  for (int rank = 0; rank < 8; ++rank)
    EXPECT_THAT(LoadCached(login), FailsWith(ErrorKind::kLoginLost, "not repeated"));
  EXPECT_THAT(TakeTargets(), SizeIs(1));
}

TEST_F(CacheTest, ARefusalIsBoundToTheCredential) {
  vault.AddRole({.method = "approle", .name = "role", .credential = "right", .readable = {"*"}});
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", "role"},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "wrong")}};
  EXPECT_THAT(LoadCached(login), FailsWith(ErrorKind::kLoginRefused, "approle login"));
  EXPECT_THAT(LoadCached(login), FailsWith(ErrorKind::kLoginRefused, "shared through"));
  folder.Write("id", "right");
  EXPECT_THAT(LoadCached(login), Loads(stored));
}

TEST_F(CacheTest, AStaleEntryCarriesAPinnedJobThroughAnOutage) {
  const Env unpinned = With(stale, {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1,secret/nccl"}});
  ASSERT_THAT(LoadCached(stale), Succeeds());
  ASSERT_THAT(LoadCached(unpinned), Succeeds());
  vault.SetSealed(true);
  clock.now += 10min;
  EXPECT_THAT(LoadCached(stale), Loads(stored));
  EXPECT_THAT(progress.warnings, ElementsAre(AllOf(HasSubstr("cache, 60"), HasSubstr("sealed"))));
  EXPECT_THAT(LoadCached(unpinned), Not(Succeeds()));
  clock.now += 50min;
  EXPECT_THAT(LoadCached(stale), FailsWith(ErrorKind::kUnavailable, "sealed"));
}

TEST_F(CacheTest, AStaleEntryNeverOutlivesARefusal) {
  for (const int status : {403, 404}) {
    vault.SetSealed(false);
    ASSERT_THAT(LoadCached(stale), Succeeds());
    clock.now += 10min;
    vault.AddFault({.status = status, .body = R"({"errors":["no"]})", .times = 2});
    EXPECT_THAT(LoadCached(stale), Not(Succeeds()));
    vault.SetSealed(true);
    EXPECT_THAT(LoadCached(stale), Not(Succeeds())) << status;
  }
}

TEST_F(CacheTest, AnOutageAfterAWrongGuessNeitherUsesNorRemovesTheStaleEntry) {
  vault.Mount("teams/ml", 2);
  vault.Put("teams/ml/nccl", stored);
  const Env env = With(stale, {{"NCCL_ENV_VAULT_PATH", "teams/ml/nccl@1"}});
  ASSERT_THAT(LoadCached(env), Succeeds());
  clock.now += 10min;
  vault.AddFault({.kind = Fault::kPass});
  vault.AddFault({.status = 429, .times = Fault::kAlways});
  EXPECT_THAT(LoadCached(env), FailsWith(ErrorKind::kUndecided, "rate limit"));
  EXPECT_THAT(LoadCached(env), Loads(stored));
}

TEST_F(CacheTest, OldFilesOfOursAreCleanedUp) {
  ASSERT_THAT(LoadCached({{"VAULT_NAMESPACE", "earlier"}}), Succeeds());
  for (const char* suffix : {".lock", ".tmp", ".failure", ".notes"}) {
    folder.Write("job/cache/" + std::string(32, 'a') + suffix, "");
  }
  for (const std::string& path : Files()) fs::last_write_time(path, fs::last_write_time(path) - 2h);
  ASSERT_THAT(LoadCached({{"VAULT_NAMESPACE", "later"}}), Succeeds());
  EXPECT_THAT(Files(), AllOf(SizeIs(2), testing::Contains(HasSubstr(".notes"))));
}

TEST_F(CacheTest, AnEntryLivesAsLongAsAnyOfItsJobsWants) {
  const Env brief = {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1"}};
  const Env lasting = With(brief, {{"NCCL_ENV_VAULT_STALE_IF_ERROR", "24h"}});
  // The lasting job takes the entry of a brief one, and a brief one then replaces it.
  ASSERT_THAT(LoadCached(brief), Succeeds());
  ASSERT_TRUE(LoadCached(lasting)->cache_age);
  clock.now += 10min;
  ASSERT_FALSE(LoadCached(brief)->cache_age);
  clock.now += 5h;
  ASSERT_THAT(LoadCached({{"VAULT_NAMESPACE", "another job's"}}), Succeeds());
  vault.SetSealed(true);
  EXPECT_THAT(LoadCached(lasting), Loads(stored));
  clock.now += 21h;
  ASSERT_FALSE(LoadCached({{"VAULT_NAMESPACE", "a later job's"}}).ok());
  EXPECT_THAT(Files(), testing::Each(Not(HasSubstr(".entry"))));
}

}  // namespace
}  // namespace env_vault
