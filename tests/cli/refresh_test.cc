#include <sys/stat.h>

#include "cli/fallback_fixture.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;

class RefreshTest : public SiteNodeTest {
 protected:
  void ExpectRefusal(const std::string& cause) const {
    const std::string before = ReadWholeFile(conf);
    EXPECT_THAT(Refresh(), FailsSaying(cause));
    EXPECT_EQ(ReadWholeFile(conf), before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.Path("etc")), {}), 1);
  }

  static struct stat StatusOf(const std::string& path) {
    struct stat status {};
    EXPECT_EQ(stat(path.c_str(), &status), 0);
    return status;
  }

  const std::string first = Fallback(1, "NCCL_ALGO=Ring\n");
};

TEST_F(RefreshTest, WritesThisNodesTuningEntriesWhoeverRunsIt) {
  PutAndSync({{"NCCL_ALGO", "Tree"},
              {"NCCL_IB_HCA@gpu:*H100*", "=mlx5_0"},
              {"NCCL_IB_HCA@gpu:*A100*", "other"},
              {"NCCL_IB_TC@tag:partition.a", "1"},
              {"NCCL_PROTO@nccl:2.0+", "LL"},
              {"UCX_TLS", "it's \"rc\" #$x"},
              {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}});
  const std::string own = top + "NCCL_ENV_VAULT_FACTS=gpu:NVIDIA H100\nNCCL_ALGO=mine\n";
  folder.Write("etc/nccl.conf", own);
  EXPECT_THAT(Refresh({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"},
                       {"NCCL_ENV_VAULT_MIRROR", "/none"},
                       {"SLURM_JOB_PARTITION", "a"},
                       {"UCX_TLS", "shell's"}}),
              Prints("wrote secret/nccl@2 into " + conf + "\n"));
  EXPECT_EQ(ReadWholeFile(conf),
            own + Fallback(2, "NCCL_ALGO=Tree\nNCCL_IB_HCA==mlx5_0\nUCX_TLS=it's \"rc\" #$x\n"));
}

TEST_F(RefreshTest, ReadsVaultIfTheFileNamesNoMirrorAndLeavesPrivateEntriesOut) {
  vault.Put("secret/nccl", {{"MY_KEY", "private"}, {"NCCL_ALGO", "Tree"}});
  folder.Write("etc/nccl.conf", "");
  EXPECT_EQ(Refresh(JobEnv()).status, 0);
  EXPECT_EQ(ReadWholeFile(conf), Fallback(2, "NCCL_ALGO=Tree\n"));
  vault.Put("secret/nccl", {{"NCCL_ALGO", "hvs.CAESIJ0123456789abcdefghijklmnopqrstuvwxyz"}});
  EXPECT_THAT(Refresh(JobEnv()), FailsSaying("entry \"NCCL_ALGO\" holds a token or a key"));
}

TEST_F(RefreshTest, ReplacesOnlyItsOwnLinesAndMovesLaterOnesAbove) {
  folder.Write("etc/nccl.conf", top + first + "# Appended.\nNCCL_DEBUG=INFO");
  PutAndSync({{"NCCL_PROTO", "LL"}});
  EXPECT_EQ(Refresh().status, 0);
  EXPECT_EQ(ReadWholeFile(conf),
            top + "# Appended.\nNCCL_DEBUG=INFO\n" + Fallback(2, "NCCL_PROTO=LL\n"));
}

TEST_F(RefreshTest, FilesAsPeopleSaveThemKeepTheirLines) {
  const std::string line = "NCCL_ENV_VAULT_MIRROR=" + mirror;
  for (const std::string& own : {line + "\r\n\r\n# A\r\n", "\xef\xbb\xbf" + line + "\n",
                                 "# caf\xe9\n\n\t \n" + line + " \n\n"}) {
    folder.Write("etc/nccl.conf", own);
    for (int round = 0; round < 2; ++round) EXPECT_EQ(Refresh().status, 0) << own;
    EXPECT_EQ(ReadWholeFile(conf), own + first);
  }
  folder.Write("etc/nccl.conf", line);
  EXPECT_EQ(Refresh().status, 0);
  ASSERT_EQ(RunProcess({"sed", "-i", "s/$/\r/", conf}).status, 0);
  EXPECT_EQ(Refresh().status, 0);
  EXPECT_EQ(ReadWholeFile(conf), line + "\r\n" + first);

  folder.Write("etc/nccl.conf", "\xef\xbb\xbf" + line);
  EXPECT_THAT(Refresh().err, testing::HasSubstr("NCCL misreads its first line"));
  folder.Write("etc/nccl.conf", std::string("\xff\xfeN\0C\0", 6));
  ExpectRefusal("it is binary, or UTF-16");
}

TEST_F(RefreshTest, KeepsTheOwnerAndModeFollowsALinkAndWritesOnlyAChange) {
  const std::string target = folder.Write("real/file", top);
  fs::remove(conf);
  fs::create_symlink("../real/file", conf);
  fs::permissions(target, static_cast<fs::perms>(0640));
  const uid_t owner = geteuid() == 0 ? 4242 : geteuid();
  ASSERT_EQ(chown(target.c_str(), owner, geteuid() == 0 ? 4243 : getegid()), 0);
  const struct stat before = StatusOf(target);
  EXPECT_EQ(Refresh().status, 0);
  const struct stat after = StatusOf(target);
  EXPECT_EQ(ReadWholeFile(target), top + first);
  EXPECT_EQ(std::tuple(after.st_uid, after.st_gid, after.st_mode),
            std::tuple(before.st_uid, before.st_gid, before.st_mode));
  EXPECT_THAT(Refresh(), Prints(""));
  EXPECT_EQ(StatusOf(target).st_ino, after.st_ino);
}

TEST_F(RefreshTest, RefusesAValueThatAConfFileCannotHoldAsLintForetells) {
  const auto lint = [&](size_t size) {
    return Command({"lint", "-"}, {}, "UCX_NET_DEVICES=" + std::string(size, 'a')).out;
  };
  EXPECT_EQ(lint(1023), "");
  PutAndSync({{"UCX_NET_DEVICES", std::string(1023, 'a')}});
  EXPECT_EQ(Refresh().status, 0);
  EXPECT_THAT(lint(1024), AllOf(HasSubstr("is over 1023 bytes"), HasSubstr("[not-for-conf]")));
  PutAndSync({{"UCX_NET_DEVICES", std::string(1024, 'a')}});
  ExpectRefusal("entry \"UCX_NET_DEVICES\" is over 1023 bytes");

  EXPECT_THAT(Command({"lint", "-"}, {}, R"({"UCX_TLS": "a\nNCCL_ALGO=b"})").out,
              HasSubstr("line"));
  vault.Put("secret/nccl", {{"UCX_A", "a\nNCCL_ALGO=b"}});
  folder.Write("etc/nccl.conf", "");
  EXPECT_THAT(Refresh(JobEnv()), FailsSaying("holds a line break"));
}

TEST_F(RefreshTest, LeavesTheFileAsItWasAfterAnyFailure) {
  folder.Write("etc/nccl.conf", top + first.substr(0, first.rfind('#')) + "NCCL_DEBUG=INFO\n");
  ExpectRefusal("its fallback has lost");
  folder.Write("etc/nccl.conf", top + std::string(first).insert(first.find("NCCL_"), "#"));
  ExpectRefusal("its fallback has lost");
  folder.Write("etc/nccl.conf", top + first);
  fs::remove_all(mirror);
  ExpectRefusal("cannot use the mirror");
}

TEST_F(RefreshTest, AFileThatFailsHoldsUpNoOther) {
  const Finished run = RunProcess({kCommand, "refresh", folder.Path("missing"), conf});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("No such file"));
  EXPECT_EQ(ReadWholeFile(conf), top + first);
}

}  // namespace
}  // namespace test_support
