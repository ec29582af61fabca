// What a hand-over does beside others, and over time. launchers_test.cc has its seven points.

#include "cli/hand_over_fixture.h"

namespace test_support {
namespace {

constexpr char kAsksTwice[] = R"sh(eval "$("$0" env --plugin)"; echo "$NCCL_ALGO"
  echo NCCL_ALGO=Tree | "$0" apply - --yes >&2; "$0" exec --plugin -- printenv NCCL_ALGO
  eval "$("$0" env --plugin)"; echo "$NCCL_ALGO")sh";

TEST_F(HandOverTest, LaunchersThatStartTogetherShareOneRequest) {
  vault.AddFault({.kind = Fault::kPass, .delay = std::chrono::milliseconds(200)});
  const std::string eight =
      "for rank in {1..8}; do launch printenv NCCL_ALGO & done | uniq -c | xargs";
  const auto step = [](const char* id, const char* tasks) {
    return Env{{"SLURM_JOB_ID", "1"},
               {"SLURM_STEP_ID", id},
               {"SLURM_STEP_NUM_NODES", "1"},
               {"SLURM_STEP_NUM_TASKS", tasks}};
  };
  EXPECT_THAT(Script(eight, step("0", "8")), Prints("8 Ring\n"));
  EXPECT_THAT(vault.requests(), SizeIs(1));
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  EXPECT_THAT(Script(eight, step("1", "8")), Prints("8 Tree\n"));
  EXPECT_THAT(vault.requests(), SizeIs(2));
  EXPECT_THAT(Script("launch true; launch true", step("2", "1")), Prints(""));
  EXPECT_THAT(vault.requests(), SizeIs(4)) << "an interactive step's launchers each read";
}

TEST_F(HandOverTest, APinNeverNamesOtherData) {
  // Another Vault has a version 1 too, as a secret that is made again has.
  mock_vault::Server other;
  other.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  const Finished run = Script(
      R"(launch bash -c 'rm -r "$NCCL_VAULT_CACHE_ROOT"; VAULT_ADDR=$OTHER VAULT_CACERT=$OTHER_CA plugin init')",
      {{"OTHER", other.address()}, {"OTHER_CA", other.ca_file()}});
  EXPECT_THAT(run, Prints("init 5\n"));
  EXPECT_THAT(run.err, HasSubstr("deleted and made again"));
}

TEST_F(HandOverTest, ANestedLauncherKeepsItUnlessItIsAnotherJobs) {
  Process& job = StartPaused(std::string("for job in 1 2; do SLURM_JOB_ID=$job ") + kCommand +
                                 " exec --plugin -- printenv NCCL_ALGO NCCL_PROTO; done; true",
                             {{"SLURM_JOB_ID", "1"}});
  vault.Put("secret/nccl", {{"NCCL_PROTO", "LL"}});
  Resume();
  const Finished run = job.Wait();
  EXPECT_THAT(run, Prints("paused\nRing\nLL\n"));
  EXPECT_EQ(run.err, "nccl-vault: ignores the pin of job 1\n");
}

TEST_F(HandOverTest, AShellThatAsksAgainGetsTodaysVersion) {
  EXPECT_THAT(Script(kAsksTwice), Prints("Ring\nRing\nTree\n"));
}

TEST_F(HandOverTest, SoDoesAShellWhoseSessionBeganOutsideItsContainer) {
  const std::string contain = "unshare --map-root-user --pid --fork --mount-proc ";
  if (Script(contain + "true").status != 0) GTEST_SKIP() << "this user may not make namespaces";
  EXPECT_THAT(Script(contain + R"(bash -c "$ASK" "$0")", {{"ASK", kAsksTwice}}),
              Prints("Ring\nRing\nTree\n"));
}

TEST_F(HandOverTest, AScriptBelowAShellKeepsItsVersion) {
  const std::string ask = R"sh(eval "$("$0" env --plugin)"; echo "$NCCL_ALGO"; )sh";
  EXPECT_THAT(Script(ask + R"(echo NCCL_ALGO=Tree | "$0" apply - --yes >&2; bash -c ')" + ask +
                     R"(' "$0"; true)"),
              Prints("Ring\nRing\n"));
}

TEST_F(HandOverTest, SoDoesAShellBelowAnotherThatAsksASecondTime) {
  EXPECT_THAT(Script(R"sh(eval "$("$0" env --plugin)"; bash -c "$ASK" "$0"; true)sh",
                     {{"ASK", kAsksTwice}}),
              Prints("Ring\nRing\nTree\n"));
}

TEST_F(HandOverTest, APinIsNotAppliedToAnotherMountsSecret) {
  vault.Mount("team", 2);
  for (const char* value : {"older", "newest"}) vault.Put("team/nccl", {{"NCCL_ALGO", value}});
  const Env first = {{"NCCL_ENV_VAULT_MOUNT", "secret"}, {"NCCL_ENV_VAULT_PATH", "nccl"}};
  const std::string below = " env NCCL_ENV_VAULT_MOUNT=team ";
  for (const std::string above : {"launch", R"("$0" exec --)"}) {
    EXPECT_THAT(Script(above + below + R"("$0" exec --plugin -- printenv NCCL_ALGO)", first),
                Prints("newest\n"));
    EXPECT_THAT(Script(above + below + "bash -c 'plugin init get:NCCL_ALGO'", first),
                Prints(HasSubstr("newest")));
  }
}

TEST_F(HandOverTest, AnotherAgentOrNoNamespaceIsOtherData) {
  mock_vault::Server other;
  other.Put("secret/nccl", {{"NCCL_ALGO", "agent's"}});
  const std::string nested = R"( "$0" exec --plugin -- printenv NCCL_ALGO)";
  EXPECT_THAT(Script(R"(launch env VAULT_AGENT_ADDR="$OTHER" VAULT_CACERT="$OTHER_CA")" + nested,
                     {{"OTHER", other.address()}, {"OTHER_CA", other.ca_file()}}),
              Prints("agent's\n"));
  vault.ClearRequests();
  ASSERT_EQ(Script("launch env -u VAULT_NAMESPACE" + nested, {{"VAULT_NAMESPACE", "a"}}).status, 0);
  EXPECT_THAT(vault.requests(), SizeIs(2));
}

TEST_F(HandOverTest, TheCarrierBringsNothingBackThatTheUserHasUnset) {
  EXPECT_THAT(Script(R"sh(eval "$("$0" env --plugin)"; unset "${!NCCL_@}"
    NCCL_CONF_FILE=/dev/null NCCL_VAULT_CACHE_ROOT=$ROOT launch sh -c 'echo "${NCCL_P2P_DISABLE-unset}"')sh",
                     {{"NCCL_P2P_DISABLE", "1"}, {"ROOT", root}}),
              Prints("unset\n"));
}

TEST_F(HandOverTest, AnNcclNameThatTheProgramUnsetsStaysUnsetUnlessItIsLocked) {
  vault.Put("secret/nccl", {{"NCCL_BUFFSIZE", "4194304"},
                            {"NCCL_ALGO", "Ring"},
                            {"NCCL_IB_TC", "1"},
                            {"FI_PROVIDER", "efa"},
                            {"NCCL_ENV_LOCKED", "NCCL_IB_TC"}});
  const Env user = {{"NCCL_GRAPH_FILE", "/g.xml"}, {"NCCL_ALGO", "Tree"}};
  const std::string unset =
      "launch env -u NCCL_BUFFSIZE -u NCCL_ALGO -u NCCL_GRAPH_FILE -u NCCL_IB_TC -u FI_PROVIDER ";
  for (const char* between : {"", R"("$0" exec --plugin -- )"}) {
    const std::string script =
        unset + between +
        R"(bash -c 'plugin init "$ASK"{NCCL_{BUFFSIZE,ALGO,IB_TC},FI_PROVIDER} get:NCCL_GRAPH_FILE')";
    for (const char* ask : {"get:", "getenv:"}) {
      const Finished run = Script(script, With(user, {{"ASK", ask}}));
      EXPECT_EQ(ParsePluginRun(run).values, (Env{{"NCCL_IB_TC", "1"}, {"FI_PROVIDER", "efa"}}))
          << between << ask;
    }
  }
  const Finished late = Script("launch bash -c 'plugin init {unsetenv,get}:NCCL_{BUFFSIZE,IB_TC}'");
  EXPECT_EQ(ParsePluginRun(late).values, (Env{{"NCCL_IB_TC", "1"}}));
}

TEST_F(HandOverTest, ATerminalIsToldWhyItGetsAnOldVersion) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  const auto at_terminal = [&](const std::string& before, const Env& changes = {}) {
    return Script(before + R"( script -qec "'$0' exec --plugin -- true" /dev/null)", changes).out;
  };
  const Env pinned = {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}};
  const std::string advice = "; for the newest version, unset NCCL_ENV_VAULT_PINNED\r\n";
  EXPECT_EQ(at_terminal(""), "");
  EXPECT_EQ(at_terminal("", pinned),
            "nccl-vault: uses secret/nccl@1, because NCCL_ENV_VAULT_PINNED says so" + advice);
  EXPECT_EQ(at_terminal("launch"),
            "nccl-vault: uses secret/nccl@2, because an earlier launcher has read it" + advice);
  EXPECT_EQ(Script("launch true", pinned).err, "") << "a job's log gets no such line";
  EXPECT_THAT(
      Script(R"(launch env -u NCCL_ENV_VAULT_PINNED "$0" exec --plugin -- printenv NCCL_ALGO)",
             pinned),
      Prints("Tree\n"));

  const std::string apply = R"(echo NCCL_ALGO=$ALGO | "$0" apply - --yes)";
  EXPECT_EQ(Script(apply, With(pinned, {{"ALGO", "Ring"}})).err,
            "nccl-vault: this shell is pinned to secret/nccl@1; for the new version, unset "
            "NCCL_ENV_VAULT_PINNED\n");
  EXPECT_EQ(Script(apply, {{"NCCL_ENV_VAULT_PINNED", "secret/other@1"}, {"ALGO", "Tree"}}).err, "");
}

TEST_F(HandOverTest, TheWarningSaysHowToKeepOnesOwnValue) {
  const Finished run = Script("launch printenv NCCL_ALGO", {{"NCCL_ALGO", "Tree"}});
  const std::string advice = "NCCL_ENV_VAULT_OVERRIDE=NCCL_ALGO";
  EXPECT_THAT(run.err, testing::EndsWith("to keep yours for one run, set " + advice + "\n"));
  EXPECT_THAT(Script(advice + " launch printenv NCCL_ALGO", {{"NCCL_ALGO", "Tree"}}),
              Prints("Tree\n"));
}

TEST_F(HandOverTest, ARecordNamesTheLauncherOfItsProcess) {
  const Finished run =
      Script(R"(for run in 1 2; do launch bash -c 'plugin init; plugin init'; done 2>&1 |
      grep '^{' | jq -r .launcher | uniq -c | grep -cE ' 2 [0-9a-f]{16}$')",
             {{"NCCL_ENV_VAULT_REPORT", "stderr"}});
  EXPECT_THAT(run, Prints("2\n"));
}

TEST_F(HandOverTest, ALauncherThatIsAskedForOtherDataReadsAnew) {
  mock_vault::Server other;
  other.Put("secret/nccl", {{"NCCL_ALGO", "other's"}});
  const std::string nested = R"( "$0" exec --plugin -- printenv NCCL_ALGO)";
  EXPECT_THAT(Script(R"(launch env VAULT_ADDR="$OTHER" VAULT_CACERT="$OTHER_CA")" + nested,
                     {{"OTHER", other.address()}, {"OTHER_CA", other.ca_file()}}),
              Prints("other's\n"));
  EXPECT_THAT(Script("launch env NCCL_ENV_VAULT_AS_OF=2001-01-01T00:00:00Z" + nested),
              FailsSaying("first written after NCCL_ENV_VAULT_AS_OF"));
}

TEST_F(HandOverTest, ARankGetsTheLaunchersSecretOrStops) {
  vault.Put("secret/team", {{"NCCL_ALGO", "team's"}});
  folder.Write("team.conf", "NCCL_ENV_VAULT_PATH=secret/team\n");
  const std::string launch = "cd " + folder.path() + " && NCCL_CONF_FILE=team.conf launch ";
  EXPECT_THAT(Script(launch + R"(env -C / "$0" show --reveal)"), Prints(HasSubstr("team's")));
  const Finished run = Script(launch + "env NCCL_CONF_FILE=/dev/null bash -c 'plugin init'");
  EXPECT_THAT(run, Prints("init 5\n"));
  EXPECT_THAT(run.err, HasSubstr("the launcher read secret/team@1"));
}

TEST_F(HandOverTest, ANestedLauncherKnowsTheLibrary) {
  vault.Put("secret/nccl", {{"FI_PROVIDER@rccl:2.28+", "efa"}, {"TORCH_X@rccl:2.28+", "1"}});
  EXPECT_THAT(Script(R"("$0" exec --plugin --nccl "$LIBRARY" -- "$0" exec --plugin -- \
                        "$0" exec --plugin -- printenv FI_PROVIDER TORCH_X)",
                     {{"LIBRARY", kRcclStandIn}}),
              Prints("efa\n1\n"));
}

// vLLM sends the driver's NCCL_ variables to Ray's workers.
TEST_F(HandOverTest, AWorkerWithAnotherNodesNoteFindsItsOwnRead) {
  EXPECT_THAT(Script(R"sh(note=$(launch printenv NCCL_ENV_VAULT_HANDOVER)
    launch env -u VAULT_TOKEN NCCL_ENV_VAULT_HANDOVER="$note" bash -c 'plugin init')sh"),
              Prints("init 0\n"));
}

TEST_F(HandOverTest, OpenMpisRanksAgreeWhateverTheirProfilesSet) {
  const std::string rank = R"( OMPI_COMM_WORLD_RANK=0 NCCL_ALGO=profiles "$0" exec --plugin -- \
                              printenv NCCL_ALGO NCCL_SOCKET_MAGIC NCCL_NEWER)";
  for (const char* start : {"launch env",
                            "launch env -u NCCL_ENV_VAULT_HANDOVER -u ENV_VAULT_HANDOVER_KEY -u "
                            "NCCL_SOCKET_MAGIC -u NCCL_NEWER"}) {
    EXPECT_THAT(Script(start + rank, {{"NCCL_SOCKET_MAGIC", "7"}, {"NCCL_NEWER", "1"}}),
                Prints("Ring\n7\n1\n"));
  }
}

TEST_F(HandOverTest, AModulesVariablesAreNoNearMiss) {
  EXPECT_EQ(Script("launch true", {{"NCCL_ENV_VAULT_ROOT", "/opt"},
                                   {"NCCL_ENV_VAULT_HOME", "/opt"},
                                   {"NCCL_ENV_VAULT_LIB", "/opt/lib"}})
                .status,
            0);
}

TEST_F(HandOverTest, TheProgramsValueOutlastsANestedLauncher) {
  EXPECT_THAT(
      Script(
          R"(launch env NCCL_ALGO=Tree "$0" exec --plugin -- bash -c 'plugin init get:NCCL_ALGO')"),
      Prints(HasSubstr(R"("NCCL_ALGO" "Tree")")));
}

TEST_F(HandOverTest, AConfFilesValueIsNotTheProgramsButTheProgramMaySetTheSame) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_PROTO@host:worker", "Simple"}});
  const Finished run =
      Script("launch env NCCL_ENV_VAULT_FACTS=host:worker NCCL_CONF_FILE=" +
             folder.Write("nccl.conf", "NCCL_ALGO=Tree\nNCCL_PROTO=LL\n") +
             " NCCL_ALGO=Tree NCCL_PROTO=LL bash -c 'plugin init get:NCCL_{ALGO,PROTO}'");
  EXPECT_EQ(ParsePluginRun(run).values, (Env{{"NCCL_ALGO", "Tree"}, {"NCCL_PROTO", "Simple"}}));
}

// DeepSpeed and Ray copy the NCCL_ variables alone.
TEST_F(HandOverTest, AWorkerWithoutTheKeyReadsThePinnedVersionOnce) {
  vault.Put(
      "secret/nccl",
      {{"NCCL_IB_HCA@host:head", "head's"}, {"NCCL_MINE@host:head", "1"}, {"NCCL_ALGO", "Ring"}});
  Process& job =
      StartPaused(R"(unset ENV_VAULT_HANDOVER_KEY; for rank in 1 2 3; do
    NCCL_ENV_VAULT_FACTS=host:worker "$HOST" "$NCCL_ENV_PLUGIN" init get:NCCL_IB_HCA get:NCCL_MINE get:NCCL_ALGO; done)",
                  {{"NCCL_ENV_VAULT_FACTS", "host:head"}, {"NCCL_ENV_VAULT_EXPORT", "NCCL_MINE"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  Resume();
  EXPECT_EQ(ParsePluginRun(job.Wait()).values, (Env{{"NCCL_ALGO", "Ring"}}));
  EXPECT_THAT(vault.requests(), SizeIs(2));
}

TEST_F(HandOverTest, TheManualsRecipeForDeepSpeedGivesEveryRankThePinnedVersion) {
  vault.Put("secret/nccl", {{"UCX_TLS", "rc"}, {"FI_PROVIDER", "efa"}});
  folder.Write(".vault-token", mock_vault::Server::kRootToken);
  folder.Write(".deepspeed_env", "VAULT_CACERT=" + vault.ca_file() + "\n");
  folder.Write("bin/python", "#!/bin/sh\necho $FI_PROVIDER $NCCL_ENV_VAULT_PINNED $2\n");
  const Finished run = Script(
      R"sh(cd && chmod +x bin/python && PATH=$STAND_INS:$PWD/bin:${0%/*}:$PATH &&
        eval "$(grep -B2 'deepspeed --hostfile' "$PAGE")")sh",
      {{"HOME", folder.path()},
       {"PAGE", SOURCE_DIR "/docs/launchers.md"},
       {"STAND_INS", SOURCE_DIR "/tests/cli/stand-ins"}});
  EXPECT_THAT(run, Prints("efa secret/nccl@2 --local_rank=0\nefa secret/nccl@2 --local_rank=1\n"));
  EXPECT_THAT(vault.requests(), SizeIs(2)) << "one for the head, and one for the other node";
}

TEST_F(HandOverTest, OpenMpiOverSshNeedsALauncherBeforeEachRank) {
  const Finished run = Script(
      "launch env OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=2 bash -c 'plugin init'");
  EXPECT_THAT(run, Prints("init 5\n"));
  EXPECT_THAT(run.err, HasSubstr("before each rank"));
}

TEST_F(HandOverTest, ItCanBeTakenBack) {
  const Env user = {{"NCCL_ALGO", "users"}, {"NCCL_GRAPH_FILE", "/g.xml"}, {"HOME", folder.path()}};
  const std::string list = " env | grep -Ev '^(_|SHLVL|PWD)=' | sort";
  EXPECT_EQ(Script(R"(launch env NCCL_ENV_PLUGIN=none "$0" exec --plugin --)" + list, user).out,
            Script("NCCL_ENV_PLUGIN=none" + list, user).out);
  EXPECT_EQ(
      Script(R"(NCCL_ENV_VAULT_PINNED=secret/nccl@1 launch "$0" exec --withdraw --)" + list, user)
          .out,
      Script("env -u VAULT_TOKEN" + list, user).out);
}

TEST_F(HandOverTest, ATaskPrologGetsNoLineThatSlurmWouldMisread) {
  Env full;
  for (int at = 0; at < 256; ++at) full["FI_NAME_" + std::to_string(at)] = "1";
  vault.Put("secret/nccl", full);
  const std::string print = R"("$0" env --plugin --format slurm)";
  Env overruled;
  for (int at = 0; at < 100; ++at)
    overruled["FI_NAME_" + std::to_string(at)] = std::string(100, 'u');
  EXPECT_THAT(Script(print, overruled), Prints(HasSubstr("export FI_NAME_255=1\n")));
  for (const std::string& value : {std::string("1\nexport EXTRA=1"), std::string(4095, 'v')}) {
    vault.Put("secret/nccl", {{"FI_NAME", value}});
    const Finished run = Script(print);
    EXPECT_THAT(run.out, AllOf(HasSubstr(kGuard), HasSubstr("failure="), Not(HasSubstr("EXTRA")),
                               Not(HasSubstr("export FI_"))));
    EXPECT_THAT(run.err, HasSubstr("which a TaskProlog cannot carry"));
  }
  EXPECT_THAT(Script(print, {{"NCCL_VAULT_ENABLE", "off"}}), Prints(""));
  EXPECT_THAT(Script(print, {{"NCCL_VAULT_ENABLE", "ture"}}).out, HasSubstr("failure="));
}

}  // namespace
}  // namespace test_support
