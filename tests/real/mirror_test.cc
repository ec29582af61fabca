// The mirror follows what happens in real Vault.

#include <thread>

#include "real/mirror_fixture.h"
#include "real/support/vault_node.h"

namespace test_support {
namespace {

using testing::HasSubstr;

// Slurm gives a job's start in whole seconds.
void AwaitNextSecond() {
  for (const time_t now = time(nullptr); time(nullptr) == now;)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

TEST_F(RealMirror, AfterADeletionTheEarlierVersionCountsAgain) {
  Put("good");
  ASSERT_EQ(Sync().status, 0);
  Put("bad");
  ASSERT_EQ(Sync().status, 0);
  ASSERT_EQ(vault->Cli({"kv", "delete", kSecret}).status, 0);
  const Finished run = Sync("90");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::StartsWith("copied secret/nccl@1, which counts from "));
  EXPECT_EQ(Read(StartedIn(60)), "bad");
  EXPECT_EQ(Read(StartedIn(100)), "good");
  EXPECT_EQ(Read(Pinned(2)), "bad");
  EXPECT_EQ(Sync("90").out, "");
  EXPECT_THAT(ReadWholeFile(mirror + "/metrics.prom"),
              HasSubstr("refused_version{path=\"secret/nccl\"} 0\n"));

  ASSERT_EQ(vault->Cli({"kv", "undelete", "-versions=2", kSecret}).status, 0);
  ASSERT_EQ(Sync("90").status, 0);
  EXPECT_EQ(Read(StartedIn(100)), "bad");
}

TEST_F(RealMirror, AVersionThatIsDestroyedBeforeItCountsDoesNotStay) {
  Put("good");
  ASSERT_EQ(Sync().status, 0);
  vault->Delete(kSecret, Put("deleted"));
  const int bad = Put("bad");
  ASSERT_EQ(Sync("90").status, 0);
  vault->Destroy(kSecret, bad);
  ASSERT_EQ(Sync("90").status, 0);
  EXPECT_EQ(Read(StartedIn(100)), "good");
}

TEST_F(RealMirror, WithNoLiveVersionTheLastGoesOn) {
  Put("last");
  ASSERT_EQ(Sync().status, 0);
  vault->Delete(kSecret, 1);
  for (const char* state : {"secret/nccl@1 (deleted)", "secret/nccl (missing)"}) {
    const Finished run = Sync();
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr(state + std::string(": no version is live")));
    EXPECT_EQ(Read(), "last");
    Purge();
  }
}

TEST_F(RealMirror, AClockThatIsOffCopiesNothing) {
  const auto sync_with_lead = [&](int seconds) {
    return Sync("0", {{"LD_PRELOAD", BUILD_DIR "/lib/libfault-shim.so"},
                      {"FAULT_CLOCK", std::to_string(seconds)}});
  };
  Put("first");
  ASSERT_EQ(Sync().status, 0);
  const std::string metrics = ReadWholeFile(mirror + "/metrics.prom");
  Put("second");
  for (const auto& [lead, words] :
       {std::pair(86400, "s ahead of Vault's"), {-120, "s behind Vault's"}, {33, "within 30 s"}}) {
    const Finished run = sync_with_lead(lead);
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr(words));
    EXPECT_EQ(Read(StartedIn(99999)), "first");
    EXPECT_EQ(ReadWholeFile(mirror + "/metrics.prom"), metrics);
  }
  EXPECT_EQ(sync_with_lead(20).status, 0);
  EXPECT_EQ(Read(StartedIn(30)), "second");
}

TEST_F(RealMirror, APinGetsTheDataOfASecretThatWasMadeAgainAtOnce) {
  Put("old");
  ASSERT_EQ(Sync().status, 0);
  const Env running = With(Pinned(1), StartedIn(0));
  Purge();
  Put("new");
  ASSERT_EQ(Sync("90").status, 0);
  EXPECT_EQ(Read(Pinned(1)), "new");
  EXPECT_EQ(Read(With(Pinned(1), StartedIn(1))), "new");
  EXPECT_EQ(Read(running), "old");
  EXPECT_EQ(Read(), "old");
}

TEST_F(RealMirror, ItFollowsARaftSnapshotThatIsRestored) {
  const mock_vault::CertificateAuthority authority;
  VaultNode node(authority);
  node.Start(R"(storage "raft" { path = ")" + node.folder().path() +
             "\"\nperformance_multiplier = 1\n}");
  writer_env = With(writer_env, {{"VAULT_ADDR", node.address()},
                                 {"VAULT_CACERT", node.ca_file()},
                                 {"VAULT_TOKEN", node.Initialize().root_token}});
  const auto run = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), PeerPath(kVaultPeer));
    return RunProcess(arguments, writer_env);
  };
  const std::string snapshot = folder.Path("snapshot");
  ASSERT_EQ(run({"kv", "put", kSecret, "NCCL_ALGO=saved"}).status, 0);
  ASSERT_EQ(run({"operator", "raft", "snapshot", "save", snapshot}).status, 0);
  ASSERT_EQ(run({"kv", "put", kSecret, "NCCL_ALGO=lost"}).status, 0);
  ASSERT_EQ(Sync().status, 0);
  AwaitNextSecond();
  const Env running = With(Pinned(2), StartedIn(0));

  ASSERT_EQ(run({"operator", "raft", "snapshot", "restore", snapshot}).status, 0);
  // Vault restores in the background, and is sealed for a part of that time.
  for (int tries = 0; run({"kv", "get", "-field=NCCL_ALGO", kSecret}).out != "saved"; ++tries)
    ASSERT_LT(tries, 200);
  ASSERT_EQ(Sync("90").status, 0);
  EXPECT_EQ(Read(StartedIn(100)), "saved");

  ASSERT_EQ(run({"kv", "put", kSecret, "NCCL_ALGO=new"}).status, 0);
  ASSERT_EQ(Sync("90").status, 0);
  EXPECT_EQ(Read(Pinned(2)), "new");
  EXPECT_EQ(Read(running), "lost");
}

}  // namespace
}  // namespace test_support
