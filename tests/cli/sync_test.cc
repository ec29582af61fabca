#include <deque>
#include <fstream>

#include "cli/mirror_fixture.h"

namespace test_support {
namespace {

class SyncTest : public MirrorTest {
 protected:
  std::string Metrics() const { return ReadWholeFile(mirror + "/metrics.prom"); }

  static Env Pinned(int version) {
    return {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@" + std::to_string(version)}};
  }
};

TEST_F(SyncTest, StartsWithTheNewestVersionAndThenCopiesEach) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "second"}});
  EXPECT_THAT(Sync("90"), Prints("copied secret/nccl@2, which counts at once\n"));
  EXPECT_EQ(Algorithm(), "second");
  EXPECT_THAT(Algorithm(Pinned(1)), HasSubstr("the mirror lacks secret/nccl@1"));

  vault.ClearRequests();
  EXPECT_THAT(Sync(), Prints(""));
  EXPECT_THAT(vault.requests(), SizeIs(1));

  vault.Put("secret/nccl", {{"NCCL_ALGO", "third"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "refused"}, {"MY_KEY", "a"}});
  vault.Delete("secret/nccl", vault.Put("secret/nccl", {{"NCCL_ALGO", "deleted"}}));
  PutAndSync({{"NCCL_ALGO", "sixth"}});
  EXPECT_EQ(Algorithm(), "sixth");
  EXPECT_EQ(Algorithm(Pinned(3)), "third");
  for (const int version : {4, 5}) EXPECT_THAT(Algorithm(Pinned(version)), HasSubstr("lacks"));
  EXPECT_THAT(Metrics(), HasSubstr("\nnccl_vault_mirror_version{path=\"secret/nccl\"} 6\n"));
}

TEST_F(SyncTest, RefusesWhatEveryUserMustNotReadOrCannotGet) {
  ASSERT_EQ(Sync().status, 0);
  const std::pair<std::string, std::string> cases[] = {
      {R"({"MY_KEY": "MARKED"})", R"(entry "MY_KEY" is private)"},
      {R"({"NCCL_UNKNOWN_KEY@tag:a": "MARKED"})", "is private"},
      {R"({"NCCL_SOCKET_MAGIC": "MARKED"})", "is private"},
      {R"({"LD_PRELOAD": "MARKED"})", "is private"},
      {R"({"VAULT_TOKEN": "MARKED"})", "is private"},
      {R"({"UCX_TLS": "hvs.MARKED0123456789abcdefghijklmnop"})", "holds a token or a key"},
      {R"({"NCCL_ALGO": "Ring\nMY_KEY=MARKED"})", "holds a line break"},
      {R"({"NCCL_IB_HCA": ")" + std::string(4080, 'a') + "\"}", "too long for a TaskProlog"},
      {R"({"NCCL_ALGO": 5})", "is a number"}};
  for (const auto& [json, cause] : cases) {
    const std::string version = std::to_string(vault.PutRaw("secret/nccl", json));
    const Finished run = Sync();
    EXPECT_THAT(run, AllOf(FailsSaying("refuses secret/nccl@" + version), FailsSaying(cause)));
    EXPECT_THAT(run.err, Not(HasSubstr("MARKED")));
    EXPECT_THAT(Metrics(), HasSubstr("refused_version{path=\"secret/nccl\"} " + version + "\n"));
    EXPECT_EQ(Algorithm(), "Ring");
  }
  PutAndSync({{"NCCL_ALGO@tag:a", "Tree"}, {"NCCL_ENV_LOCKED@tag:a", "NCCL_*"}, {"FI_X", "1"}});
  EXPECT_THAT(Metrics(), HasSubstr("refused_version{path=\"secret/nccl\"} 0\n"));
  EXPECT_EQ(RunProcess({"grep", "-r", "MARKED", mirror}).status, 1);

  vault.Put("secret/nccl", {{"MY_KEY", "a"}});
  EXPECT_EQ(Sync("0", {{"NCCL_ENV_VAULT_EXPORT", "MY_*"}}).status, 0);
}

TEST_F(SyncTest, AGoodVersionBeforeARefusedOneCounts) {
  ASSERT_EQ(Sync().status, 0);
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  vault.Put("secret/nccl", {{"MY_KEY", "a"}});
  EXPECT_EQ(Sync().status, 1);
  EXPECT_EQ(Algorithm(), "Tree");
}

TEST_F(SyncTest, AFailureToReadVaultChangesNothing) {
  ASSERT_EQ(Sync().status, 0);
  const std::string before = Metrics();
  EXPECT_THAT(Sync("0", {{"VAULT_TOKEN", "wrong"}}), FailsSaying("could not read secret/nccl"));
  EXPECT_THAT(Sync("0", {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1"}}), FailsSaying("has a version"));
  vault.SetSealed(true);
  EXPECT_THAT(Sync("0", {{"VAULT_MAX_RETRIES", "0"}}), FailsSaying("sealed"));
  EXPECT_EQ(Metrics(), before);
  vault.SetSealed(false);
  vault.Delete("secret/nccl", 1);
  EXPECT_THAT(Sync(), FailsSaying("secret/nccl@1 (deleted)"));
  EXPECT_EQ(Algorithm(), "Ring");
}

TEST_F(SyncTest, APathThatFailsHoldsUpNoOther) {
  vault.Mount("old", 1);
  vault.Put("old/nccl", {{"NCCL_ALGO", "Tree"}});
  const Finished run =
      Sync("0", {{"NCCL_ENV_VAULT_PATH", "old/nccl,secret/none,secret/nccl,secret/data/nccl"}});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.out, "copied secret/nccl@1, which counts at once\n");
  EXPECT_THAT(run.err, AllOf(HasSubstr("KV v1"), HasSubstr("secret/none (missing)")));
  EXPECT_THAT(Metrics(), HasSubstr("seconds{path=\"secret/none\"} 0\n"));
}

TEST_F(SyncTest, RemovingTheMetricsEndsTheAlertOfASecretThatIsNoLongerSynced) {
  vault.Put("secret/old", {{"NCCL_ALGO", "Tree"}});
  const auto has_series = HasSubstr(R"(seconds{path="secret/old"})");
  ASSERT_EQ(Sync("0", {{"NCCL_ENV_VAULT_PATH", "secret/old"}}).status, 0);
  ASSERT_EQ(Sync().status, 0);
  EXPECT_THAT(Metrics(), has_series);
  std::filesystem::remove(mirror + "/metrics.prom");
  for (int twice = 0; twice < 2; ++twice) ASSERT_EQ(Sync().status, 0);
  EXPECT_THAT(Metrics(), Not(has_series));
}

TEST_F(SyncTest, APathThatItCannotEvenFindGetsASeriesToAlertOn) {
  EXPECT_EQ(Sync("0", {{"NCCL_ENV_VAULT_PATH", "nomount/team,secret/nccl"}}).status, 1);
  EXPECT_THAT(Metrics(), HasSubstr("seconds{path=\"nomount/team\"} 0\n"));
  ASSERT_EQ(Sync().status, 0);
  EXPECT_THAT(Metrics(), Not(HasSubstr("nomount")));
}

TEST_F(SyncTest, AModeOnWhichJobsFailIsDamage) {
  ASSERT_EQ(Sync().status, 0);
  for (const char* change : {"chmod g+w .", "chmod 600 versions/*"}) {
    ASSERT_EQ(Shell(R"(cd "$M" && eval "$CHANGE")", {{"M", mirror}, {"CHANGE", change}}).status, 0);
    EXPECT_THAT(Sync(), FailsSaying("run chmod"));
    EXPECT_THAT(Metrics(), HasSubstr("damaged_files 1\n"));
    ASSERT_EQ(RunProcess({"chmod", "-R", "go=rX", mirror}).status, 0);
    EXPECT_THAT(Sync(), Prints(""));
  }
}

TEST_F(SyncTest, TakesItsDelayFromTheServicesVariable) {
  const Finished run = Command({"sync", mirror}, {{"NCCL_VAULT_SYNC_DELAY", "630s"}});
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(Metrics(), HasSubstr("\nnccl_vault_mirror_delay_seconds 630\n"));
  EXPECT_EQ(Command({"sync", mirror}, {{"NCCL_VAULT_SYNC_DELAY", "soon"}}).status, 2);
}

TEST_F(SyncTest, APathStaysText) {
  const Env odd = {{"NCCL_ENV_VAULT_PATH", R"(secret/a "b"\\ é)"}};
  vault.Put(R"(secret/a "b"\ é)", {{"NCCL_ALGO", "Tree"}});
  ASSERT_EQ(Sync("0", odd).status, 0);
  EXPECT_EQ(Algorithm(odd), "Tree");
  EXPECT_THAT(Metrics(), HasSubstr(R"(nccl_vault_mirror_version{path="secret/a \"b\"\\)"));
  EXPECT_THAT(AsUser(R"(NCCL_ENV_PLUGIN=$PLUGIN "$0" check --strict)", odd), Prints(testing::_));
}

TEST_F(SyncTest, EveryUserCanReadTheMirrorAndNoneCanLockIt) {
  EXPECT_THAT(Shell(R"(umask 077; "$0" sync "$M" >&2; find "$M" -printf '%m\n' | sort | xargs;
                       stat -c %a "$M/.lock")",
                    {{"M", mirror}}),
              Prints("600 644 644 644 755 755\n600\n"));
  std::filesystem::permissions(mirror, std::filesystem::perms::owner_all);
  EXPECT_THAT(Sync().err, HasSubstr("not every user can read"));
}

TEST_F(SyncTest, ItWritesNothingOverADamagedMirror) {
  ASSERT_EQ(Sync().status, 0);
  const std::string first = ReadWholeFile(FileOfCopy(1));
  std::filesystem::remove(mirror + "/index.json");
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  EXPECT_THAT(Sync(), FailsSaying("index.json"));
  EXPECT_THAT(Metrics(),
              AllOf(HasSubstr("damaged_files 1\n"), HasSubstr("seconds{path=\"secret/nccl\"} 1")));
  EXPECT_EQ(ReadWholeFile(FileOfCopy(1)), first);
}

TEST_F(SyncTest, SeveralAtOnceCopyEachVersionOnce) {
  vault.SetMaxVersions("secret/nccl", 100);
  ASSERT_EQ(Sync().status, 0);
  constexpr int kNewest = 13;
  std::deque<Process> syncs;
  for (int version = 2; version <= kNewest; ++version) {
    vault.Put("secret/nccl", {{"NCCL_ALGO", std::to_string(version)}});
    for (int twice = 0; twice < 2; ++twice)
      syncs.emplace_back(std::vector<std::string>{kCommand, "sync", mirror, "--delay", "0"},
                         CommandEnv());
  }
  int64_t copied = 0;
  for (Process& sync : syncs) {
    const Finished run = sync.Wait();
    EXPECT_EQ(run.status, 0) << run.err;
    copied += CountLines(run.out);
  }
  EXPECT_EQ(copied, kNewest - 1);
  for (int version = 2; version <= kNewest; ++version)
    EXPECT_EQ(Algorithm(Pinned(version)), std::to_string(version));
  EXPECT_EQ(Algorithm(), std::to_string(kNewest));
}

TEST_F(SyncTest, AFullDiskLosesNothing) {
  const std::string contain = "unshare --map-root-user --mount ";
  if (Shell(contain + "true").status != 0) GTEST_SKIP() << "this user may not make namespaces";
  const std::string script = R"(mkdir disk && mount -t tmpfs -o size=1m,mode=755 disk disk
    export NCCL_ENV_VAULT_MIRROR=$PWD/disk
    "$0" sync disk >/dev/null && echo NCCL_ALGO=Tree | "$0" apply - --yes >/dev/null 2>&1
    cat /dev/zero >disk/ballast 2>/dev/null
    "$0" sync disk --delay 0 || "$0" pin
    rm disk/ballast && "$0" sync disk --delay 0 >/dev/null && "$0" pin)";
  const Finished run = Shell(contain + R"(sh -c "$SCRIPT" "$0")", {{"SCRIPT", script}});
  EXPECT_THAT(run, Prints("secret/nccl@1\nsecret/nccl@2\n"));
  EXPECT_THAT(run.err, HasSubstr("No space left on device"));
}

TEST_F(SyncTest, CheckAndAJobsRecordShowAMirrorThatIsStale) {
  ASSERT_EQ(Sync().status, 0);
  const auto after = [&](int seconds, const std::string& script) {
    return AsUser(R"(sed -i "/^nccl.*success/s/[0-9]*$/$TIME/" "$NCCL_ENV_VAULT_MIRROR/metrics.prom"
    )" + script,
                  {{"TIME", SecondsFromNow(-seconds)},
                   {"NCCL_ENV_PLUGIN", kPlugin},
                   {"NCCL_ENV_VAULT_REPORT", "stderr"}});
  };
  EXPECT_THAT(after(3400, R"("$0" check)"),
              Prints(AllOf(HasSubstr("not needed with the mirror"), Not(HasSubstr("finding")))));
  EXPECT_THAT(after(3400, "rank").err, HasSubstr(R"("outcome":"loaded","error":null)"));
  for (const int seconds : {3660, -86400}) {
    EXPECT_THAT(after(seconds, R"("$0" check)"),
                Prints(testing::ContainsRegex("was last synced at 2.*stale-mirror")));
    for (const char* script : {"rank", R"("$0" exec --plugin -- bash -c rank)"}) {
      EXPECT_THAT(after(seconds, script).err,
                  HasSubstr(R"("outcome":"stale","error":"secret/nccl was last synced at 2)"));
    }
  }
}

TEST_F(SyncTest, ListsEveryEntryThatItRefuses) {
  vault.Put("secret/nccl", {{"A_KEY", "a"}, {"NCCL_ALGO", "Ring\n"}, {"Z_KEY", "z"}});
  EXPECT_THAT(Sync().err, testing::ContainsRegex("A_KEY.*NCCL_ALGO.*Z_KEY"));
}

TEST_F(SyncTest, AVersionThatItHasCopiedStaysIfItsRulesChange) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}, {"MY_KEY", "a"}});
  ASSERT_EQ(Sync("0", {{"NCCL_ENV_VAULT_EXPORT", "MY_KEY"}}).status, 0);
  EXPECT_THAT(Sync(), Prints(""));
  EXPECT_EQ(Algorithm(), "Tree");
}

TEST_F(SyncTest, MendsACopyThatWouldCountOnlyInADay) {
  ASSERT_EQ(Sync().status, 0);
  PutAndSync({{"NCCL_ALGO", "Tree"}}, "24h");
  EXPECT_THAT(Sync("90"), Prints(HasSubstr("copied secret/nccl@2")));
  EXPECT_EQ(Algorithm({{"SLURM_JOB_START_TIME", SecondsFromNow(60)}}), "Ring");
  EXPECT_EQ(Algorithm({{"SLURM_JOB_START_TIME", SecondsFromNow(100)}}), "Tree");
  EXPECT_THAT(Sync("90"), Prints(""));
}

TEST_F(SyncTest, ReportsADamagedCopyUntilItIsRestoredAndGoesOnCopying) {
  ASSERT_EQ(Sync().status, 0);
  const Env old_job = {{"SLURM_JOB_START_TIME", SecondsFromNow(0)}};
  PutAndSync({{"NCCL_ALGO", "second"}});
  const std::string backup = ReadWholeFile(FileOfCopy(1));
  std::filesystem::resize_file(FileOfCopy(1), 10);
  vault.Put("secret/nccl", {{"NCCL_ALGO", "third"}});
  const Finished run = Sync();
  EXPECT_EQ(run.status, 1);
  const std::string last_change = run.out.substr(run.out.rfind(' ') + 1, 19);
  EXPECT_THAT(run.err, AllOf(HasSubstr(".1.json\": it is damaged"),
                             HasSubstr("no job is left that started before " + last_change)));
  EXPECT_THAT(Metrics(), HasSubstr("\nnccl_vault_mirror_damaged_files 1\n"));
  EXPECT_EQ(Algorithm(), "third");
  EXPECT_THAT(Algorithm(old_job), HasSubstr("damaged"));

  std::ofstream(FileOfCopy(1)) << backup;
  EXPECT_THAT(Sync(), Prints(""));
  EXPECT_THAT(Metrics(), HasSubstr("\nnccl_vault_mirror_damaged_files 0\n"));
  EXPECT_EQ(Algorithm(old_job), "Ring");
}

TEST_F(SyncTest, CopiesTheNewestVersionAgainIfItsCopyIsLost) {
  ASSERT_EQ(Sync().status, 0);
  PutAndSync({{"NCCL_ALGO", "Tree"}});
  std::filesystem::remove(FileOfCopy(2));
  EXPECT_EQ(Sync().status, 1);
  EXPECT_EQ(Algorithm(), "Tree");
  EXPECT_EQ(Sync().out, "");
}

TEST_F(SyncTest, ApplyFindsWhatItWouldRefuse) {
  const Env site = {
      {"NCCL_CONF_FILE", folder.Write("nccl.conf", "NCCL_ENV_VAULT_MIRROR=" + mirror)}};
  const auto apply = [&](const char* path, const Env& env) {
    return Command({"apply", "--yes", "--keep", "-", path}, env, "MY_KEY=a");
  };
  const auto is_refused = FailsSaying("stdin:1: MY_KEY is private, so the mirror cannot have it");
  EXPECT_THAT(apply("secret/nccl", site), is_refused) << "before the first sync";
  ASSERT_EQ(Sync().status, 0);
  EXPECT_THAT(apply("secret/nccl", site), is_refused);
  EXPECT_EQ(apply("secret/keys", site).status, 0);
  EXPECT_EQ(apply("secret/nccl", {}).status, 0);
}

TEST_F(SyncTest, TheNamesOfVendorsProfilesAreTuningNames) {
  const Finished applied =
      Command({"apply", "--yes", "--keep", SOURCE_DIR "/tests/cli/profiles/readers.conf"},
              {{"NCCL_ENV_VAULT_MIRROR", mirror}});
  ASSERT_EQ(applied.status, 0) << applied.err;
  ASSERT_EQ(Sync().status, 0);
  EXPECT_THAT(
      AsUser(
          R"("$0" exec --plugin -- printenv XLA_FLAGS HCOLL_ENABLE_MCAST_ALL IONIC_LOCKFREE RDMAV_FORK_SAFE)"),
      Prints("--xla_gpu_enable_latency_hiding_scheduler=true\n0\nall\n1\n"));
}

}  // namespace
}  // namespace test_support
