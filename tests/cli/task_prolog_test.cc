// The TaskProlog and enroot's hook, with no Slurm. tests/clusters has the real one.

#include "cli/mirror_fixture.h"

namespace test_support {
namespace {

class TaskPrologTest : public MirrorTest {
 protected:
  TaskPrologTest() { EXPECT_EQ(Sync().status, 0); }

  // Runs the script as a task of job 1. In it, `prolog` starts a further task.
  Finished Task(const std::string& script, const Env& changes = {},
                const std::string& conf = "") const {
    const Env site = {
        {"NCCL_CONF_FILE", folder.Write("nccl.conf", conf + "NCCL_ENV_VAULT_MIRROR=" + mirror)},
        {"NCCL_VAULT_PREFIX", BUILD_DIR},
        {"SHARE", SOURCE_DIR "/deploy/slurm"},
        {"SLURM_JOB_ID", "1"},
        {"SLURM_JOB_START_TIME", SecondsFromNow(60)}};
    return AsUser(R"sh(unset NCCL_ENV_VAULT_MIRROR; eval "$BEFORE"
      prolog() { while read -r verb word; do "$verb" "$word"; done < <(PATH=/none "$SHARE/task-prolog" 2>&1); }
      prolog; )sh" + script,
                  With(site, changes));
  }

  const Env asked = {{"NCCL_VAULT_ENABLE", "1"}};
  const std::string show = R"(echo "${NCCL_ALGO-} ${NCCL_GRAPH_FILE-}")";
  const std::string served = std::string("Ring ") + kGuard + "\n";
};

TEST_F(TaskPrologTest, ActsOnlyWhereTheJobOrAConfFileAsks) {
  EXPECT_THAT(Task(R"("$SHARE/task-prolog"; ls -A "$HOME" | grep -i vault; true)"), Prints(""));
  EXPECT_THAT(Task(show, asked), Prints(served));
  EXPECT_THAT(Task(show, {}, "NCCL_VAULT_ENABLE=1\r\n"), Prints(served));
  EXPECT_THAT(Task(show, {{"NCCL_VAULT_ENABLE", "0"}}, "NCCL_VAULT_ENABLE=1\n"), Prints(" \n"));
  EXPECT_THAT(Task(show, With(asked, {{"NCCL_ENV_PLUGIN", "none"}})), Prints(" \n"));
  EXPECT_THAT(Task("export NCCL_ENV_PLUGIN=none; prolog; " + show, asked), Prints(" \n"));
}

TEST_F(TaskPrologTest, AFailureReachesNcclAloneAndOnlyInAJobThatAsked) {
  const Env no_command = {{"NCCL_VAULT_PREFIX", "/none"}};
  EXPECT_THAT(Task(show, no_command), Prints(" \n"));
  EXPECT_THAT(Task(show, With(asked, no_command)), Prints(std::string(" ") + kGuard + "\n"));
  EXPECT_THAT(Task("rank", {{"NCCL_VAULT_ENABLE", "maybe"}}).err,
              HasSubstr("NCCL_VAULT_ENABLE is"));
  std::filesystem::remove_all(mirror);
  EXPECT_THAT(Task(show), Prints(" \n"));
  const Finished run = Task("echo ran; rank", asked);
  EXPECT_THAT(run, Prints("ran\ninit 5\n"));
  EXPECT_THAT(run.err, HasSubstr("cannot use the mirror"));
}

TEST_F(TaskPrologTest, LeavesTheFolderOfRecordsAlone) {
  const std::string before = "mkdir -p ~/.local/state/nccl-vault";
  EXPECT_THAT(Task("ls -A ~/.local/state/nccl-vault", With(asked, {{"BEFORE", before}})),
              Prints(""));
  EXPECT_THAT(Task("ls -d records", asked, "NCCL_ENV_VAULT_REPORT=records\n").out, "");
}

TEST_F(TaskPrologTest, AJobThatAnotherSubmitsHasItsOwnVersionAndTags) {
  PutAndSync({{"NCCL_ALGO@tag:partition.a", "a"},
              {"NCCL_ALGO@tag:partition.b", "b"},
              {"NCCL_PROTO@tag:account.lab", "LL"}});
  PutAndSync({{"NCCL_ALGO@tag:partition.a", "new a"}, {"NCCL_ALGO@tag:partition.b", "new b"}},
             "1h");
  EXPECT_THAT(Task(R"(printenv NCCL_ALGO NCCL_PROTO
    export SLURM_JOB_ID=2 SLURM_JOB_PARTITION=b SLURM_JOB_START_TIME=$LATER; prolog; echo "$NCCL_ALGO$NCCL_PROTO")",
                   With(asked, {{"SLURM_JOB_PARTITION", "a"},
                                {"SLURM_JOB_ACCOUNT", "lab"},
                                {"NCCL_ENV_VAULT_FACTS", "tag:mine"},
                                {"LATER", SecondsFromNow(4000)}})),
              Prints("a\nLL\nnew b\n"));
}

TEST_F(TaskPrologTest, TheSettingOfTheApptainerHookGetsOneLineAndStopsNothing) {
  const Finished run =
      AsUser(R"("$0" exec --plugin -- printenv NCCL_ALGO APPTAINER_BINDPATH; true)",
             {{"NCCL_VAULT_APPTAINER_HOOK", "/gone.sh"}});
  EXPECT_THAT(run, Prints("Ring\n"));
  EXPECT_EQ(run.err,
            "nccl-vault: warning: ignores NCCL_VAULT_APPTAINER_HOOK, which is no longer a setting; "
            "remove it, and give Apptainer the `bind path` lines of docs/site.md\n");
}

// Enroot itself is not run. It gives a hook these two files.
TEST_F(TaskPrologTest, TheEnrootHookAddsMountsAndNoVariable) {
  EXPECT_THAT(
      Task(
          R"(ENROOT_MOUNTS=mounts ENROOT_ENVIRON=environ "$SHARE/enroot-hook.sh" && [ ! -e environ ] &&
              awk 'NR <= 3 && $1 == $2 { sub(/.*\//, "", $1); print $1, $4 }' mounts)"),
      Prints("task-prolog x-create=auto,bind,ro,nofail,silent\n"
             "nccl-vault x-create=auto,bind,ro,nofail,silent\n"
             "libnccl-env-vault.so x-create=auto,bind,ro,nofail,silent\n"));
}

}  // namespace
}  // namespace test_support
