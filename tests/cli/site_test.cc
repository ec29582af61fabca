// The TaskProlog and the containers' hooks, with no Slurm. tests/clusters/site.sh has the real one.

#include "cli/mirror_fixture.h"

namespace test_support {
namespace {

constexpr char kGuard[] = "/nccl-env-vault-was-not-loaded\n";

class SiteTest : public MirrorTest {
 protected:
  SiteTest() { EXPECT_EQ(Sync().status, 0); }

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
      prolog() { while read -r verb word; do [[ ! $verb ]] || "$verb" "$word"; done < <(PATH=/none "$SHARE/task-prolog" 2>&1); }
      prolog; )sh" + script,
                  With(site, changes));
  }

  std::string Guard(const Env& changes = {}, const std::string& conf = "") const {
    return Task("printenv NCCL_GRAPH_FILE", changes, conf).out;
  }

  const std::string hook =
      "NCCL_VAULT_APPTAINER_HOOK=" SOURCE_DIR "/deploy/slurm/apptainer-hook.sh\n";
};

TEST_F(SiteTest, AMirrorTurnsItOnForEveryJobThatDoesNotSayNo) {
  const std::string show = R"(echo "${NCCL_ALGO-} ${NCCL_GRAPH_FILE-}")";
  EXPECT_THAT(Task(show), Prints("Ring \n"));
  EXPECT_THAT(Task(show, {}, "NCCL_ENV_VAULT_MIRROR=" + mirror + "\r\n"), Prints("Ring \n"));
  EXPECT_THAT(Task(show, {{"NCCL_ENV_PLUGIN", "none"}}), Prints(" \n"));
  EXPECT_THAT(Task(show, {{"BEFORE", "export NCCL_ENV_VAULT_MIRROR=none"}}), Prints(" \n"));
  EXPECT_THAT(Task(show, {}, "NCCL_ENV_VAULT_MIRROR=none\r\n"), Prints(" \n"));
  EXPECT_THAT(Task("export NCCL_ENV_PLUGIN=none; prolog; " + show), Prints(" \n"));
  EXPECT_THAT(Task("export NCCL_ENV_VAULT_MIRROR=none; prolog; " + show), Prints(" \n"));
}

TEST_F(SiteTest, WhereItIsOffAJobInheritsNothingFromTheOneThatSubmittedIt) {
  const std::string child = R"(export SLURM_JOB_ID=2 NCCL_CONF_FILE=/dev/null; prolog
    echo "${NCCL_ALGO-}${NCCL_GRAPH_FILE-}${NCCL_ENV_PLUGIN-}${!NCCL_ENV_VAULT_*}.")";
  EXPECT_THAT(Task(child), Prints(".\n"));
  std::filesystem::remove_all(mirror);
  EXPECT_THAT(Task(child), Prints(".\n"));
}

TEST_F(SiteTest, TheGuardIsArmedOnlyIfASettingWouldBeLost) {
  PutAndSync({{"NCCL_ALGO", "Ring"}, {"NCCL_ENV_LOCKED", "NCCL_ALGO,NCCL_PROTO"}});
  EXPECT_EQ(Guard({{"NCCL_PROTO", "LL"}, {"NCCL_ALGO", "Tree"}}), "");
  EXPECT_EQ(Guard({}, "NCCL_PROTO=LL\n"), kGuard) << "NCCL would take it from the file";
  EXPECT_EQ(Guard({{"BEFORE", R"sh(eval "$("$0" env --plugin)")sh"}}), kGuard) << "the job asked";

  vault.Put("secret/team", {{"NCCL_SOCKET_MAGIC", "1"}});
  EXPECT_EQ(Guard(JobEnv({{"NCCL_ENV_VAULT_PATH", "secret/team,secret/nccl"}})), kGuard);
  PutAndSync({{"NCCL_ALGO@nccl:2.30+", "Ring"}});
  EXPECT_EQ(Guard(), kGuard);
  PutAndSync({{"NCCL_GRAPH_FILE", "/site's"}});
  EXPECT_EQ(Guard(), "/site's\n");
}

TEST_F(SiteTest, AnyFailureReachesNcclAlone) {
  EXPECT_EQ(Guard({{"NCCL_VAULT_PREFIX", "/none"}}), kGuard);
  EXPECT_EQ(Guard({{"APPTAINER_BINDPATH", std::string(5000, 'a')}}, hook), kGuard);
  const auto expect_failure = [&](const std::string& conf, const std::string& cause) {
    const Finished run = Task("echo ran; rank", {}, conf);
    EXPECT_THAT(run, Prints("ran\ninit 5\n"));
    EXPECT_THAT(run.err, HasSubstr(cause));
  };
  expect_failure("NCCL_VAULT_APPTAINER_HOOK=/none.sh\n", "for NCCL_VAULT_APPTAINER_HOOK: No such");
  expect_failure("NCCL_VAULT_APPTAINER_HOOK=" + folder.Write("a,b", "") + "\n", "no comma");
  std::filesystem::remove_all(mirror);
  expect_failure("", "cannot use the mirror");
}

TEST_F(SiteTest, AStepThatInheritsOnlySlurmsVariablesHasItsScriptsVersion) {
  const std::string step = R"(echo NCCL_ALGO=Tree | "$0" apply - --yes >&2
    "$0" sync "$NCCL_ENV_VAULT_MIRROR" --delay 0 >&2
    unset NCCL_ALGO NCCL_ENV_PLUGIN "${!NCCL_ENV_VAULT_@}" ENV_VAULT_HANDOVER_KEY
    export SLURM_STEP_ID=0 SLURM_STEP_NUM_NODES=2; prolog; printenv NCCL_ALGO)";
  EXPECT_THAT(Task(step, JobEnv({{"SLURM_JOB_START_TIME", ""}})), Prints("Ring\n"));
}

TEST_F(SiteTest, AJobThatAnotherSubmitsHasItsOwnVersionAndTags) {
  PutAndSync({{"NCCL_ALGO@tag:partition.a", "a"},
              {"NCCL_ALGO@tag:partition.b", "b"},
              {"NCCL_PROTO@tag:account.lab", "LL"}});
  PutAndSync({{"NCCL_ALGO@tag:partition.a", "new a"}, {"NCCL_ALGO@tag:partition.b", "new b"}},
             "1h");
  EXPECT_THAT(Task(R"(printenv NCCL_ALGO NCCL_PROTO
    export SLURM_JOB_ID=2 SLURM_JOB_PARTITION=b SLURM_JOB_START_TIME=$LATER; prolog; echo "$NCCL_ALGO$NCCL_PROTO")",
                   {{"SLURM_JOB_PARTITION", "a"},
                    {"SLURM_JOB_ACCOUNT", "lab"},
                    {"NCCL_ENV_VAULT_FACTS", "tag:mine"},
                    {"LATER", SecondsFromNow(4000)}}),
              Prints("a\nLL\nnew b\n"));
}

TEST_F(SiteTest, TheHookKeepsAUsersMountsAndCanBeTakenBack) {
  EXPECT_THAT(Task(R"(APPTAINER_BINDPATH+=,/b; prolog; tr , '\n' <<<"$APPTAINER_BINDPATH" | wc -l
                      export NCCL_ENV_PLUGIN=none; prolog; env | grep APPTAINER)",
                   {{"APPTAINER_BINDPATH", "/a"}}, hook),
              Prints("6\nAPPTAINER_BINDPATH=/a,/b\n"));
}

TEST_F(SiteTest, AContainerHasItsNodesFactsOrStops) {
  PutAndSync({{"NCCL_ALGO@tag:node", "Tree"}, {"NCCL_IB_HCA", std::string(3000, ',')}});
  const std::string container =
      R"sh(for name in "${!APPTAINERENV_@}"; do inside+=("${name#*_}=${!name/$FROM/$TO}"); done
    rm -r "$NCCL_VAULT_CACHE_ROOT"/*.handover
    env -i "${inside[@]}" NCCL_ENV_VAULT_MIRROR="$NCCL_ENV_VAULT_MIRROR" bash -c '
      source "$0" 2>/dev/null; echo ${#NCCL_IB_HCA}; unset NCCL_ALGO; "$@"' "$SHARE/apptainer-hook.sh" "$HOST" "$PLUGIN" init get:NCCL_ALGO)sh";
  const Env job = {{"NCCL_ENV_VAULT_REPORT", "none"}};
  const std::string conf = hook + "NCCL_ENV_VAULT_FACTS=tag:node\n";
  EXPECT_THAT(Task(container, job, conf),
              Prints(AllOf(HasSubstr("3000\ninit 0\n"), HasSubstr("Tree"))));
  const Finished elsewhere =
      Task(container, With(job, {{"FROM", "2Chost%3D"}, {"TO", "2Chost%3Dother-"}}), conf);
  EXPECT_THAT(elsewhere, Prints(HasSubstr("init 5\n")));
  EXPECT_THAT(elsewhere.err, HasSubstr("the container has the facts of other-"));
}

TEST_F(SiteTest, InACleanContainerOnlyALockBeatsTheImage) {
  PutAndSync({{"UCX_TLS", "site"},
              {"UCX_A", "site"},
              {"FI_PROVIDER", "site"},
              {"NCCL_ENV_LOCKED", "FI_PROVIDER,FI_A"}});
  const std::string container =
      R"sh(for name in "${!APPTAINERENV_@}"; do inside+=("${name#*_}=${!name}"); done
    env -i "${inside[@]}" UCX_A=image FI_PROVIDER=image FI_A=image bash -c '
      source "$0" 2>/dev/null; echo "$UCX_TLS $UCX_A $FI_PROVIDER ${FI_A-unset}"' "$SHARE/apptainer-hook.sh")sh";
  EXPECT_THAT(Task(container, {{"UCX_TLS", "dropped"}}, hook + "NCCL_ENV_VAULT_PRECEDENCE=env\n"),
              Prints("site image site unset\n"));
}

// Enroot itself is not run. It gives a hook these two files.
TEST_F(SiteTest, TheEnrootHookWritesMountsAndVariables) {
  PutAndSync({{"NCCL_ALGO", "Tree"},
              {"NCCL_IB_HCA", "=mlx5_0,mlx5_1"},
              {"NCCL_ENV_LOCKED", "NCCL_IB_*,FI_A"}});
  const Finished run = Task(R"(printf '%s\n' NCCL_ALGO=image NCCL_IB_HCA=locked FI_A=locked >environ
      ENROOT_MOUNTS=mounts ENROOT_ENVIRON=environ "$SHARE/enroot-hook.sh" && cat mounts environ)",
                            {}, hook);
  EXPECT_THAT(
      run,
      Prints(AllOf(HasSubstr("/deploy/slurm/task-prolog none x-create=auto,bind,ro\n"),
                   HasSubstr(" /.nccl-vault/libnccl-env-vault.so none x-create=auto,bind,ro\n"),
                   HasSubstr(" /.nccl-vault/records none x-create=auto,bind,rw\n"),
                   HasSubstr("\nNCCL_ENV_PLUGIN=/.nccl-vault/libnccl-env-vault.so\n"),
                   HasSubstr("\nNCCL_IB_HCA==mlx5_0,mlx5_1\n"), Not(HasSubstr("NCCL_ALGO=Tree")),
                   Not(HasSubstr("singularity")), Not(HasSubstr("=locked")))));
}

}  // namespace
}  // namespace test_support
