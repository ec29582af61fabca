// How jobs read a mirror. sync_test.cc has how it is filled.

#include "cli/mirror_fixture.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;

class MirrorReadTest : public MirrorTest {
 protected:
  MirrorReadTest() {
    EXPECT_EQ(Sync().status, 0);
    vault.ClearRequests();
  }

  static Env StartedIn(int seconds) {
    return {{"SLURM_JOB_ID", "1"}, {"SLURM_JOB_START_TIME", SecondsFromNow(seconds)}};
  }

  const Env several_nodes = {{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_NODES", "2"}};
};

TEST_F(MirrorReadTest, EveryReaderUsesItWithNoRequest) {
  const Env with_login = JobEnv();
  EXPECT_THAT(AsUser("rank get:NCCL_ALGO", with_login), Prints(HasSubstr("Ring")));
  EXPECT_THAT(AsUser(R"("$0" pin)", with_login), Prints("secret/nccl@1\n"));
  EXPECT_THAT(AsUser(R"("$0" show --reveal)", with_login), Prints(HasSubstr("Ring")));
  EXPECT_THAT(AsUser(R"("$0" exec --plugin -- printenv NCCL_ALGO)", with_login), Prints("Ring\n"));
  EXPECT_THAT(vault.requests(), IsEmpty());

  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  EXPECT_THAT(AsUser(R"("$0" history -n 1)", with_login), Prints(HasSubstr("secret/nccl@2")));
  EXPECT_EQ(Algorithm(With(with_login, {{"NCCL_ENV_VAULT_MIRROR", "none"}})), "Tree");
}

TEST_F(MirrorReadTest, VaultsVariablesPlayNoPartAndStayAsTheyAre) {
  const Env others = {{"VAULT_ADDR", "\"https://other.example\""},
                      {"VAULT_SKIP_VERIFY", "maybe"},
                      {"VAULT_HEADERS", "{"},
                      {"VAULT_CACERT", "."},
                      {"VAULT_NAMESPACE", "other"},
                      {"VAULT_CLIENT_TIMEOUT", "1ns"},
                      {"https_proxy", "a\nb"}};
  const Finished run = AsUser(R"(NCCL_DEBUG=WARN rank get:NCCL_ALGO &&
      "$0" exec --plugin -- printenv VAULT_CACERT NCCL_ALGO)",
                              others);
  EXPECT_THAT(run, Prints(AllOf(HasSubstr("init 0\n"), testing::EndsWith("\"Ring\"\n.\nRing\n"))));
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(Algorithm(With(others, {{"NCCL_ENV_VAULT_PATH", "secret/team"}})),
              HasSubstr("https_proxy holds a line break"));

  // Another address is no reason to leave the job's version.
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  EXPECT_THAT(
      AsUser(R"sh(eval "$("$0" env --plugin)"; "$0" sync "$NCCL_ENV_VAULT_MIRROR" --delay 0 >&2
      VAULT_ADDR=https://other.example "$0" exec --plugin -- printenv NCCL_ALGO)sh",
             JobEnv()),
      Prints("Ring\n"));
}

TEST_F(MirrorReadTest, AVersionCountsAfterItsDelayAndAtTheJobsStart) {
  PutAndSync({{"NCCL_ALGO", "Tree"}}, "1h");
  EXPECT_EQ(Algorithm(), "Ring");
  EXPECT_EQ(Algorithm(StartedIn(3500)), "Ring");
  EXPECT_EQ(Algorithm(StartedIn(3700)), "Tree");
  EXPECT_EQ(Algorithm(StartedIn(-9999)), "Ring") << "the job is older than the mirror";
  EXPECT_EQ(Algorithm({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@2"}}), "Tree");

  // A delay that was too long holds up no later version.
  PutAndSync({{"NCCL_ALGO", "third"}});
  EXPECT_EQ(Algorithm(), "third");
  EXPECT_EQ(Algorithm(StartedIn(3700)), "third");
  EXPECT_EQ(Algorithm(StartedIn(-9999)), "Ring");
}

TEST_F(MirrorReadTest, TheDefaultDelayIsNinetySeconds) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  const Env before = StartedIn(89);
  ASSERT_EQ(Command({"sync", mirror}).status, 0);
  EXPECT_EQ(Algorithm(StartedIn(91)), "Tree");
  EXPECT_EQ(Algorithm(before), "Ring");
}

TEST_F(MirrorReadTest, AsOfComesBeforeTheJobsStart) {
  PutAndSync({{"NCCL_ALGO", "Tree"}}, "1h");
  const auto as_of = [&](int seconds) {
    return Algorithm(With(StartedIn(3700), {{"NCCL_ENV_VAULT_AS_OF", SecondsFromNow(seconds)}}));
  };
  EXPECT_EQ(as_of(1), "Ring");
  EXPECT_THAT(as_of(-600), HasSubstr("was written after NCCL_ENV_VAULT_AS_OF"));
  EXPECT_THAT(as_of(3700), HasSubstr("give a time in the past"));
}

TEST_F(MirrorReadTest, SeveralNodesStopOnANewVersionOnlyIfTheyCouldDiffer) {
  const std::string launch =
      std::string(R"(NCCL_CUMEM_ENABLE=0 "$0" exec --plugin -- sh -c '"$0" "$NCCL_ENV_PLUGIN" init |
      grep -qx "init 0" && printenv NCCL_ALGO' )") +
      kPluginHost;
  EXPECT_THAT(AsUser(launch, several_nodes), Prints("Ring\n"));
  PutAndSync({{"NCCL_ALGO", "Tree"}});
  EXPECT_THAT(AsUser(launch, several_nodes), FailsSaying("NCCL_ENV_VAULT_PINNED='secret/nccl@2'"));
  EXPECT_THAT(AsUser(launch, With(several_nodes, StartedIn(1))), Prints("Tree\n"));
  EXPECT_THAT(AsUser(launch, With(several_nodes, StartedIn(-60))), Prints("Ring\n"));

  PutAndSync({{"NCCL_ALGO", "third"}}, "1h");
  const Env components = With(several_nodes, {{"SLURM_HET_SIZE", "2"}});
  const Env at_the_change = StartedIn(3599);
  EXPECT_THAT(AsUser(launch, With(components, at_the_change)), FailsSaying("heterogeneous"));
  EXPECT_THAT(AsUser(launch, With(components, StartedIn(3500))), Prints("Tree\n"));
  EXPECT_THAT(AsUser(launch, With(components, StartedIn(3700))), Prints("third\n"));
}

TEST_F(MirrorReadTest, ARunningJobKeepsItsDataWhenTheSecretIsMadeAgain) {
  mock_vault::Server again;
  again.Put("secret/nccl", {{"NCCL_ALGO", "Tree"}});
  // The rank stands for one on another node, which has no job folder.
  const Finished run =
      AsUser(R"sh(eval "$("$0" env --plugin)"; rm -r "$NCCL_VAULT_CACHE_ROOT"/env-vault-*
      "$0" sync "$NCCL_ENV_VAULT_MIRROR" --delay 0 >&2; rank get:NCCL_ALGO)sh",
             JobEnv({{"VAULT_ADDR", again.address()}, {"VAULT_CACERT", again.ca_file()}}));
  EXPECT_THAT(run, Prints(AllOf(HasSubstr("init 0\n"), HasSubstr("Ring"))));
  const Env pinned = {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}};
  EXPECT_EQ(Algorithm(), "Tree");
  EXPECT_EQ(Algorithm(pinned), "Tree");
  EXPECT_EQ(Algorithm(With(pinned, StartedIn(-60))), "Ring");
}

TEST_F(MirrorReadTest, OnlyWhatItLacksIsReadFromVault) {
  PutAndSync({{"NCCL_ALGO", "site's"}, {"NCCL_PROTO", "LL"}, {"NCCL_ENV_LOCKED", "NCCL_PROTO"}});
  vault.Put("secret/team", {{"NCCL_ALGO", "team's"}, {"NCCL_PROTO", "Simple"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "unsynced"}});
  vault.ClearRequests();
  const Env layers = {{"NCCL_ENV_VAULT_PATH", "secret/team,secret/nccl"}};
  EXPECT_THAT(AsUser(R"("$0" exec --plugin -- printenv NCCL_ALGO NCCL_PROTO NCCL_ENV_VAULT_PINNED)",
                     JobEnv(layers)),
              Prints("team's\nLL\nsecret/team@1,secret/nccl@2\n"));
  EXPECT_THAT(vault.requests(), SizeIs(1));
  EXPECT_THAT(Algorithm(layers),
              AllOf(HasSubstr("the mirror lacks secret/team,"), HasSubstr("VAULT_ADDR")));
  EXPECT_EQ(Algorithm(JobEnv({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@3"}})), "unsynced");
}

TEST_F(MirrorReadTest, EverySpellingNamesOneSecret) {
  PutAndSync({{"NCCL_ALGO", "Tree"}});
  EXPECT_EQ(Algorithm({{"NCCL_ENV_VAULT_PATH", "secret/data/nccl"}}), "Tree");
  EXPECT_EQ(Algorithm({{"NCCL_ENV_VAULT_MOUNT", "secret"}, {"NCCL_ENV_VAULT_PATH", "nccl@1"}}),
            "Ring");
  EXPECT_EQ(Algorithm({{"NCCL_ENV_VAULT_PINNED", "secret/data/nccl@1"}}), "Ring");
  EXPECT_EQ(Algorithm({{"NCCL_ENV_VAULT_PINNED", "secret/nccl/data@1"}}), "Tree");
}

TEST_F(MirrorReadTest, AFolderThatIsNotSoundIsAFailureAndNoReasonToAskVault) {
  PutAndSync({{"NCCL_ALGO", "Tree"}});
  const std::pair<std::string, std::string> cases[] = {
      {"rm -r ../copy", "No such file"},
      {"rm -r ./*", "No such file"},
      {"rm index.json", "No such file"},
      {"rm versions/*.2.json", "No such file"},
      {"truncate -s 0 index.json", "damaged"},
      {"truncate -s -2 versions/*.2.json", "damaged"},
      {"sed -i s/Tree/Trea/ versions/*", "damaged"},
      {"sed -i s/secret.nccl/secret\\\\/other/ index.json", "damaged"},
      {"cp versions/*.1.json versions/*.2.json", "damaged"},
      {"rm index.json; mkfifo -m 644 index.json", "FIFO"},
      {R"(sed -i 's/"format":1/"format":2/' index.json)", "upgrade nccl-env-vault"},
      {"chmod g+w .", "chmod go-w"},
      {"chmod o+w versions", "chmod go-w"},
      {"chmod g+w versions/*", "chmod go-w"}};
  vault.ClearRequests();
  for (const auto& [damage, cause] : cases) {
    EXPECT_THAT(AsUser(R"(cp -a "$NCCL_ENV_VAULT_MIRROR" copy && (cd copy && eval "$DAMAGE") &&
                          NCCL_ENV_VAULT_MIRROR=copy "$0" exec --plugin -- true)",
                       JobEnv({{"DAMAGE", damage}})),
                AllOf(FailsSaying("cannot use the mirror"), FailsSaying(cause)))
        << damage;
  }
  EXPECT_THAT(vault.requests(), IsEmpty());

  fs::remove_all(mirror);
  ASSERT_EQ(Sync("0", {{"VAULT_TOKEN", "wrong"}}).status, 1);
  EXPECT_THAT(Algorithm(JobEnv()), HasSubstr("is still empty"));
}

}  // namespace
}  // namespace test_support
