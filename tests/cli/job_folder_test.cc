#include "cli/hand_over_fixture.h"

namespace test_support {
namespace {

class JobFolderTest : public HandOverTest {
 protected:
  size_t CountFiles() const { return std::distance(fs::recursive_directory_iterator(root), {}); }

  // Runs the script with a /dev/shm of that size, which the launchers find by themselves.
  Finished WithSharedMemory(const std::string& size, const std::string& script) const {
    fs::create_directories(root);
    return Script(R"(export -f launch; unset NCCL_VAULT_CACHE_ROOT
      unshare --map-root-user --mount bash -c "mount -t tmpfs -o size=$SIZE tmpfs /dev/shm && $INNER" "$0")",
                  {{"SIZE", size}, {"INNER", script}, {"TMPDIR", root}});
  }

  bool MayMakeNamespaces() const { return WithSharedMemory("1m", "true").status == 0; }

  const std::string rank_without_vault = "env -u VAULT_TOKEN bash -c 'plugin init'";
};

TEST_F(JobFolderTest, ManyLaunchersOfOneVersionLeaveOneRead) {
  ASSERT_THAT(Script("launch true"), Prints(""));
  const size_t files = CountFiles();
  EXPECT_THAT(Script("for run in {1..20}; do launch true; done"), Prints(""));
  EXPECT_EQ(CountFiles(), files);
}

TEST_F(JobFolderTest, SiblingsThatRaceAllFindTheirRead) {
  EXPECT_THAT(Script("for rank in {1..24}; do launch " + rank_without_vault +
                     " & done | sort | uniq -c | xargs"),
              Prints("24 init 0\n"));
}

// Nothing in /proc shows that this job lives, as with a daemon that has rewritten its title.
TEST_F(JobFolderTest, AReadOutlastsItsLauncherAndLaterOnes) {
  const Env handed = ParseAssignments(Command({"exec", "--plugin", "--", "env"}, SharedEnv({})));
  for (const auto& file : fs::recursive_directory_iterator(root)) MakeOld(file, 400);
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  ASSERT_THAT(Script("launch true; SLURM_JOB_ID=1 launch true"), Prints(""));
  EXPECT_EQ(RunPlugin(With(handed, {{"VAULT_TOKEN", ""}})).init, 0);
}

TEST_F(JobFolderTest, BeyondSixteenMebibytesTheLongestUnusedFilesGo) {
  const Env handed = ParseAssignments(Command({"exec", "--plugin", "--", "env"}, SharedEnv({})));
  for (const auto& file : fs::recursive_directory_iterator(root)) MakeOld(file, 100);
  const auto write = [&](const std::string& name, int days) {
    std::string path = folder.Write("root/" + name, std::string(1 << 20, 'x'));
    MakeOld(path, days);
    return path;
  };
  std::vector<std::string> dead;
  for (int job = 1; job <= 20; ++job)
    dead.push_back(write(
        "env-vault-" + std::to_string(geteuid()) + "-" + std::to_string(job) + "/a.read", job));
  const std::string cache = write("nccl-vault-7/a.entry", 200);
  const Env rank = With(handed, {{"VAULT_TOKEN", ""}});
  ASSERT_EQ(RunPlugin(rank).init, 0);

  ASSERT_THAT(Script("SLURM_JOB_ID=99 launch true"), Prints(""));
  for (size_t at = 0; at < dead.size(); ++at) EXPECT_EQ(fs::exists(dead[at]), at < 15) << at;
  EXPECT_TRUE(fs::exists(cache));
  EXPECT_EQ(RunPlugin(rank).init, 0) << "a rank has used its read since";
}

TEST_F(JobFolderTest, OutlastsAScriptThatCleansUpAfterNccl) {
  if (!MayMakeNamespaces()) GTEST_SKIP() << "this user may not make namespaces";
  EXPECT_THAT(WithSharedMemory("64m", "launch bash -c \"rm -rf /dev/shm/nccl*; ls /dev/shm; " +
                                          rank_without_vault + '"'),
              Prints("env-vault-0-none\ninit 0\n"));
}

TEST_F(JobFolderTest, GoesToTmpdirIfSharedMemoryIsFull) {
  if (!MayMakeNamespaces()) GTEST_SKIP() << "this user may not make namespaces";
  EXPECT_THAT(
      WithSharedMemory("16m", "cat /dev/zero >/dev/shm/other; launch " + rank_without_vault),
      Prints("init 0\n"));
  EXPECT_TRUE(fs::exists(root + "/env-vault-0-none"));
}

TEST_F(JobFolderTest, WithNowhereToKeepTheReadItStopsBeforeItAsks) {
  EXPECT_THAT(Script("launch true", {{"NCCL_VAULT_CACHE_ROOT", folder.Write("file", "")}}),
              FailsSaying("name a local folder in NCCL_VAULT_CACHE_ROOT"));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(JobFolderTest, TheEpilogRemovesItsJobsFolderAlone) {
  const std::string cache = folder.Write("root/nccl-vault-1000/a.entry", "");
  ASSERT_THAT(Script("for job in 1000 10000 11000; do SLURM_JOB_ID=$job launch true; done"),
              Prints(""));
  EXPECT_THAT(Script(R"(SLURM_JOB_ID=1000 "$EPILOG" "$NCCL_VAULT_CACHE_ROOT"
      cd "$NCCL_VAULT_CACHE_ROOT" && for name in env-vault-*; do echo "${name##*-}"; done)",
                     {{"EPILOG", SOURCE_DIR "/deploy/slurm/epilog"}}),
              Prints("10000\n11000\n"));
  EXPECT_TRUE(fs::exists(cache));
}

TEST_F(JobFolderTest, ARankThatHasBecomeAnotherUserIsToldSo) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can change its user";
  // Root with no privilege stands in for the other user, who might not reach the build folder.
  const Finished run = Script(R"(launch bash -c 'chown -R 65534 "$NCCL_VAULT_CACHE_ROOT"/*
      setpriv --bounding-set=-all env -u VAULT_TOKEN bash -c "plugin init"')");
  EXPECT_THAT(run, Prints("init 5\n"));
  EXPECT_THAT(run.err,
              HasSubstr("it is another user's; put the launcher after the change of user"));
}

}  // namespace
}  // namespace test_support
