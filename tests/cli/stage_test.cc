// A pod's init container and its other containers, as processes that share a folder.

#include <filesystem>

#include "cli/cli_fixture.h"
#include "job/job_folder.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;

class StageTest : public CliTest {
 protected:
  StageTest() {
    vault.Put("secret/job", {{"NCCL_IB_HCA@host:n1", "n1's"},
                             {"NCCL_IB_HCA", "others'"},
                             {"NCCL_ALGO@gpu:*H200*", "Ring"},
                             {"UCX_TLS@tag:own@tag:site@host:n1", "rc"},
                             {"MY_KEY", "private"}});
  }

  Finished Stage(const Env& changes = {}, const std::string& labels = "") const {
    folder.Write("pod/labels", labels);
    folder.Write("pod/annotations", R"(note="\nray.io/cluster=\"text\"")");
    const Env env = {{"NCCL_ENV_VAULT_PATH", "secret/job"},
                     {"NCCL_ENV_VAULT_FACTS", "tag:site"},
                     {"NODE", "n1.example"},
                     {"NCCL_ENV_VAULT_JOB", "pod"},
                     {"NCCL_ENV_VAULT_REPORT", "stderr"}};
    return Shell(
        R"(umask 077; exec "$0" stage "$STAGE" --pod "$POD" --node "$NODE" --namespace-path "$SPACE")",
        With(With(env, changes), {{"STAGE", stage}, {"POD", folder.Path("pod")}}));
  }

  // The container can write nowhere, and has variables for another Vault that ours would refuse.
  Env Container(const Env& changes = {}) const {
    return With({{"NCCL_ENV_VAULT_STAGE", stage},
                 {"NCCL_ENV_PLUGIN", plugin},
                 {"NCCL_CONF_FILE", "/dev/null"},
                 {"NCCL_VAULT_CACHE_ROOT", "/dev/null"},
                 {"NCCL_ENV_VAULT_FACTS", "gpu:NVIDIA H200,tag:own"},
                 {"VAULT_SKIP_VERIFY", "maybe"}},
                changes);
  }

  Finished Launch(std::vector<std::string> command, const Env& changes = {}) const {
    command.insert(command.begin(), {stage + "/bin/nccl-vault", "exec", "--plugin", "--"});
    return RunProcess(command, Container(changes));
  }

  const std::string stage = folder.Path("stage");
  const std::string plugin = stage + "/lib/libnccl-env-vault.so";
  const std::vector<std::string> rank = {kPluginHost,       plugin,          "init",
                                         "get:NCCL_IB_HCA", "get:NCCL_ALGO", "get:MY_KEY"};
  const Env values = {{"NCCL_IB_HCA", "n1's"}, {"NCCL_ALGO", "Ring"}, {"MY_KEY", "private"}};
};

TEST_F(StageTest, OneReadServesEveryStartOfTheOtherContainers) {
  ASSERT_THAT(Stage(), Prints(""));
  vault.Put("secret/job", {{"MY_KEY", "newer"}});
  ASSERT_THAT(Stage(), Prints(""));
  for (const Finished& run : {Launch(rank), Launch(rank), RunProcess(rank, Container())}) {
    EXPECT_EQ(ParsePluginRun(run).values, values) << run.err;
    EXPECT_THAT(run.err, AllOf(HasSubstr(R"("job":"pod")"), HasSubstr(R"("outcome":"cached")")));
  }
  EXPECT_THAT(Launch({"printenv", "UCX_TLS"}), Prints("rc\n"));
  EXPECT_THAT(Launch({stage + "/bin/nccl-vault", "check"}), Prints(HasSubstr("secret/job@1")));
  EXPECT_EQ(ParsePluginRun(Launch(rank, {{"NCCL_ENV_VAULT_FACTS", "gpu:NVIDIA A100"}})).values,
            (Env{{"NCCL_IB_HCA", "n1's"}, {"MY_KEY", "private"}}));
  EXPECT_THAT(vault.requests(), SizeIs(1));
}

TEST_F(StageTest, IsForEveryUserAndHoldsNoIdentity) {
  vault.AddRole({"approle", "", "MARKED-ROLE", "MARKED-ID", {"secret/data/*"}, true});
  ASSERT_THAT(Stage({{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", "MARKED-ROLE"},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("MARKED-FILE", "MARKED-ID")},
                     {"NCCL_ENV_VAULT_EXPORT", "MY_*"}}),
              Prints(""));
  for (const auto& file : fs::recursive_directory_iterator(stage))
    EXPECT_NE(file.status().permissions() & fs::perms::others_read, fs::perms::none) << file;
  const env_vault::Environment kept = *env_vault::JobFolder::OfPod(stage).ReadSettings();
  EXPECT_THAT(env_vault::Pack(kept) + Launch({"env"}).out,
              Not(testing::ContainsRegex("MARKED|approle|hv[sb]\\.|VAULT_ADDR")));
  EXPECT_THAT(Launch({"printenv", "MY_KEY"}), Prints("private\n"));
}

TEST_F(StageTest, SeveralPodsShareANameAndNeedVersionsOnlyIfTheyCannotCompare) {
  const Env jobs = {
      {"batch.kubernetes.io/job-completion-index=\"0\"\ncontroller-uid=\"u\"\njob-name=\"a\"",
       "a-u"},
      {"job-name=\"a-0\"\njobset.sigs.k8s.io/jobset-name=\"a\"", "a"},
      {R"(training.kubeflow.org/job-name="b")", "b"},
      {R"(ray.io/cluster="c")", "c"},
      {R"(statefulset.kubernetes.io/pod-name="d-e-12")", "d-e"},
      {"leaderworkerset.sigs.k8s.io/group-index=\"2\"\nleaderworkerset.sigs.k8s.io/name=\"f\"",
       "f-2"},
      {R"(volcano.sh/job-name="g")", "g"},
      {R"(kueue.x-k8s.io/pod-group-name="h")", "h"},
      {R"(scheduling.k8s.io/group-name="i")", "i"},
      {R"(scheduling.x-k8s.io/pod-group="j")", "j"}};
  const Env cannot_compare = {{"NCCL_CUMEM_ENABLE", "0"}};
  for (const auto& [labels, name] : jobs) {
    ASSERT_THAT(Stage({{"NCCL_ENV_VAULT_PATH", "secret/job@1,secret/nccl"}}, labels), Prints(""));
    const Finished run = Launch(rank);
    EXPECT_EQ(ParsePluginRun(run).init, 0);
    EXPECT_THAT(run.err, HasSubstr(R"("job":")" + name + '"'));
    const Finished stopped = Launch(rank, cannot_compare);
    EXPECT_NE(ParsePluginRun(stopped).init, 0);
    EXPECT_THAT(stopped.err,
                HasSubstr("annotation nccl-env-vault/path to 'secret/job@1,secret/nccl@1'"));
    fs::remove_all(stage);
  }
  vault.Mount("old", 1);
  vault.Put("old/nccl", {{"NCCL_ALGO", "Ring"}});
  ASSERT_THAT(Stage({{"NCCL_ENV_VAULT_PATH", "old/nccl"}}, jobs.begin()->first), Prints(""));
  EXPECT_THAT(Launch(rank, cannot_compare).err, HasSubstr("KV v1"));
}

TEST_F(StageTest, APathWithNoVersionTakesTheNamespaces) {
  vault.Put("secret/job", {{"MY_KEY", "newer"}});
  for (const auto& [path, read] : Env{{"", "secret/job@1,secret/nccl@1"},
                                      {"secret/job", "secret/job@1"},
                                      {"secret/job@2", "secret/job@2"}}) {
    const Env pod = {{"NCCL_ENV_VAULT_PATH", path}, {"SPACE", "secret/job@1,secret/nccl@1"}};
    EXPECT_EQ(Stage(pod, R"(ray.io/cluster="c")").err, "nccl-vault: read " + read + "\n");
    EXPECT_EQ(ParsePluginRun(Launch(rank, {{"NCCL_CUMEM_ENABLE", "0"}})).init, 0);
    fs::remove_all(stage);
  }
  EXPECT_THAT(Stage({{"SPACE", "secret/job@"}}),
              FailsSaying("the namespace's nccl-env-vault/path has a pin"));
}

TEST_F(StageTest, WithNoNetworkItNamesAMesh) {
  EXPECT_THAT(Stage({{"VAULT_ADDR", "https://127.0.0.1:1"}, {"VAULT_MAX_RETRIES", "0"}}),
              FailsSaying("service mesh"));
  EXPECT_THAT(Stage({{"VAULT_TOKEN", "wrong"}}).err, Not(HasSubstr("mesh")));
}

TEST_F(StageTest, APodThatHasNotAskedRunsEvenIfItsImageCannotRunTheLauncher) {
  ASSERT_THAT(Stage(), Prints(""));
  const auto start = [&](const std::string& launcher, const std::string& shell) {
    return RunProcess({stage + "/lib/nccl-vault-try", launcher, "exec", "--plugin", "--", shell,
                       "-c", "echo \"$UCX_TLS,$0\"; exit 7", "a b"},
                      Container({{"PATH", "/none::/usr/bin:/bin"}}));
  };
  EXPECT_EQ(start(stage + "/bin/nccl-vault", "sh").out, "rc,a b\n");
  // An image may lack the loader, or have one that is too old and exits with 1.
  for (const char* launcher : {"/none", "/bin/false"}) {
    for (const char* shell : {"sh", "/bin/sh"}) {
      const Finished run = start(launcher, shell);
      EXPECT_EQ(run.status, 7);
      EXPECT_EQ(run.out, ",a b\n");
      EXPECT_THAT(run.err, HasSubstr("gets no NCCL settings"));
    }
  }
  EXPECT_EQ(start("/none", "no-such-shell").status, 127);
}

TEST_F(StageTest, ARankOfSeveralPodsThatCannotCompareStopsUnderAnUnknownController) {
  vault.SetClockOffset(-std::chrono::hours(24));
  vault.Put("secret/job", {{"MY_KEY", "old"}});
  vault.SetClockOffset({});
  ASSERT_THAT(Stage({}, "job-name=\"a\"\ncontroller-uid=\"u\""), Prints(""));
  std::vector<std::string> spread = rank;
  spread.insert(spread.begin(), {"env", "WORLD_SIZE=16", "NCCL_CUMEM_ENABLE=0"});
  for (const Finished& run : {Launch(spread), RunProcess(spread, Container())}) {
    EXPECT_NE(ParsePluginRun(run).init, 0);
    EXPECT_THAT(run.err, HasSubstr("annotation nccl-env-vault/path to 'secret/job@2'"));
  }
  fs::remove_all(stage);
  ASSERT_THAT(Stage({{"NCCL_ENV_VAULT_PATH", "secret/job@2"}}), Prints(""));
  EXPECT_EQ(ParsePluginRun(Launch(spread)).init, 0);
}

TEST_F(StageTest, VariablesFromAnotherPodGiveThisNodesValuesOrStop) {
  ASSERT_THAT(Stage(), Prints(""));
  const Env of_head = ParseAssignments(Launch({"env"}));
  const auto on_worker = [&](const char* path) {
    fs::remove_all(stage);
    EXPECT_THAT(Stage({{"NODE", "n2"}, {"NCCL_ENV_VAULT_PATH", path}}), Prints(""));
    const Env by_open_mpi = {{"OMPI_ENV_VAULT_HANDOVER", of_head.at("OMPI_ENV_VAULT_HANDOVER")},
                             {"OMPI_COMM_WORLD_RANK", "1"}};
    return RunProcess(
        {stage + "/bin/nccl-vault", "exec", "--plugin", "--", "printenv", "NCCL_IB_HCA"},
        by_open_mpi);
  };
  EXPECT_THAT(on_worker("secret/job"), Prints("others'\n"));
  vault.Put("secret/job", {{"NCCL_IB_HCA", "newer"}});
  EXPECT_THAT(on_worker("secret/job"), FailsSaying("the pin secret/job@1 is not what"));
  EXPECT_THAT(on_worker("secret/job@2"), FailsSaying("give all the same nccl-env-vault/path"));
}

TEST_F(StageTest, AMalformedAnnotationGivesItsCauseAndLeavesNothing) {
  for (const auto& [path, cause] : Env{{" ", "is empty or missing"},
                                       {"nccl", "names no secret within a mount"},
                                       {"secret/job@", "NCCL_ENV_VAULT_PATH"},
                                       {"secret/a\nb", "NCCL_ENV_VAULT_PATH"},
                                       {"secret/$(NODE)", "could not read secret/$(NODE)"}}) {
    EXPECT_THAT(Stage({{"NCCL_ENV_VAULT_PATH", path}}), FailsSaying(cause));
    EXPECT_FALSE(fs::exists(stage));
  }
}

TEST_F(StageTest, AContainerStopsRatherThanRunWithOtherData) {
  ASSERT_THAT(Stage(), Prints(""));
  for (const auto& [name, value] : Env{{"NCCL_ENV_VAULT_PATH", "secret/nccl"},
                                       {"NCCL_ENV_VAULT_PINNED", "secret/job@2"},
                                       {"NCCL_ENV_VAULT_AS_OF", "1700000000"}}) {
    EXPECT_THAT(Launch({"true"}, {{name, value}}), FailsSaying("change the annotation"));
  }
  EXPECT_THAT(Command({"pin"}, {{"NCCL_ENV_VAULT_STAGE", "none"}}), Prints("secret/nccl@1\n"));
}

TEST_F(StageTest, AChangedByteIsNeverDelivered) {
  ASSERT_THAT(Stage(), Prints(""));
  size_t files = 0;
  for (const auto& file : fs::directory_iterator(stage)) {
    if (!file.is_regular_file()) continue;
    ++files;
    const std::string name = "stage/" + file.path().filename().string();
    const std::string whole = ReadWholeFile(file.path());
    for (const size_t at : {size_t{0}, whole.size() / 2, whole.size() - 1}) {
      std::string damaged = whole;
      damaged[at] ^= 1;
      folder.Write(name, damaged);
      EXPECT_THAT(Launch({"true"}), FailsSaying("(it is damaged)")) << name << " " << at;
      EXPECT_NE(ParsePluginRun(RunProcess(rank, Container())).init, 0);
    }
    folder.Write(name, whole);
  }
  EXPECT_EQ(files, 2U);
  EXPECT_THAT(Launch({"true"}), Prints(""));
  fs::remove(env_vault::JobFolder::OfPod(stage).ReadFileName());
  EXPECT_THAT(Launch({"true"}), FailsSaying("init container left in"));
  EXPECT_NE(ParsePluginRun(RunProcess(rank, Container())).init, 0);
}

}  // namespace
}  // namespace test_support
