// The seven points of the hand-over, through every launcher. The shipped recipes run as they are,
// with the programs of stand-ins/ around them. tests/real and tests/clusters have the real ones.

#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::IsSupersetOf;

struct Launcher {
  std::string name;
  std::string lines;  // The lines that start "$@" as a rank.
  bool is_in_slurm = false;
  bool is_for_whole_job = false;
  bool keeps_environment = true;
  size_t nodes_that_read = 1;
};

std::vector<Launcher> Launchers() {
  return {{"Exec", R"(exec nccl-vault exec --plugin -- "$@")"},
          {"Env", R"(lines=$(nccl-vault env --plugin) && eval "$lines" && "$@")"},
          {"MpiLine", R"(nccl-vault exec --plugin -- mpirun nccl-vault exec --plugin -- "$@")",
           false, true, false, 2},
          {"TaskProlog", R"sh(export SLURM_STEP_ID=0 NCCL_VAULT_ENABLE=yes
         while read -r verb word; do "$verb" "$word"; done < <("$SHARE/slurm/task-prolog" 2>/dev/null)
         "$@")sh",
           true},
          {"Prologue", R"(source "$SHARE/slurm/prologue.sh" && srun "$@")", true, true},
          {"Example", R"(source "$SHARE/slurm/example.sbatch" "$@")", true, true},
          {"Apptainer", R"(source "$SHARE/slurm/apptainer.sbatch" image "$@")", true, true, false},
          {"Pyxis", R"(source "$SHARE/slurm/pyxis.sbatch" image "$@")", true, true, false}};
}

class EveryLauncher : public CliTest, public testing::WithParamInterface<Launcher> {
 protected:
  static constexpr char kSecretId[] = "MARKED-SECRET-ID";

  EveryLauncher() {
    fs::create_directories(folder.Path("prefix/share"));
    fs::create_symlink(BUILD_DIR "/bin", folder.Path("prefix/bin"));
    fs::create_symlink(SOURCE_DIR "/deploy", folder.Path("prefix/share/nccl-env-vault"));
    fs::create_directory(root);
    folder.Write("home/.config/nccl-vault/secret-id", kSecretId);
    folder.Write("ca.pem", ReadWholeFile(vault.ca_file()));
    vault.AddRole({"approle", "", "role", kSecretId, {"secret/data/*", "old/*"}, true});
  }

  // The job's script runs `before`, and then the launcher. `rank` is a script too, in which
  // `plugin STEP...` is the plugin. Each job has a session of its own.
  Finished Launch(const std::string& rank, const std::string& before = "") const {
    Env env = {{"PATH", SOURCE_DIR "/tests/cli/stand-ins:" BUILD_DIR "/bin:/usr/bin:/bin"},
               {"HOME", home},
               {"SHARE", folder.Path("prefix/share/nccl-env-vault")},
               {"NCCL_CONF_FILE", "/dev/null"},
               {"NCCL_VAULT_PREFIX", folder.Path("prefix")},
               {"NCCL_VAULT_CACHE_ROOT", root},
               {"NCCL_VAULT_ROLE_ID", "role"},
               {"NCCL_ENV_VAULT_AUTH", "approle"},
               {"NCCL_ENV_VAULT_ROLE", "role"},
               {"VAULT_ADDR", vault.address()},
               {"VAULT_CACERT", folder.Path("ca.pem")}};
    if (GetParam().is_in_slurm) {
      env = With(
          env, {{"SLURM_JOB_ID", "7"}, {"SLURM_JOB_NUM_NODES", "1"}, {"SRUN_EXPORT_ENV", "NONE"}});
    }
    const std::string words = R"(plugin() { plugin-host "$NCCL_ENV_PLUGIN" "$@"; }
      key() { grep -oP 'key=\K\w+' <<<"$ENV_VAULT_HANDOVER_KEY"; }; )";
    return RunProcess({"setsid", "-w", "bash", "-c", before + "\n" + GetParam().lines, "job",
                       "bash", "-c", words + rank},
                      env);
  }

  Env Values(const std::string& steps, const std::string& before = "") const {
    const PluginRun run = ParsePluginRun(Launch(steps, before));
    EXPECT_EQ(run.init, 0) << run;
    return run.values;
  }

  // The TaskProlog lets its task start, and NCCL then fails.
  void ExpectStop(const std::string& rank, const std::string& before,
                  const std::string& cause) const {
    const Finished job = Launch(rank, before);
    EXPECT_THAT(job.out, Not(HasSubstr("init 0"))) << before;
    EXPECT_THAT(job.err, HasSubstr(cause)) << before;
  }

  std::string TextBelow(const std::string& path) const {
    std::string text;
    for (const auto& file : fs::recursive_directory_iterator(path)) {
      if (file.is_regular_file()) text += ReadWholeFile(file.path());
    }
    return text;
  }

  const std::string home = folder.Path("home");
  const std::string root = folder.Path("root");
  const std::string records = home + "/.local/state/nccl-vault";
};

TEST_P(EveryLauncher, IsComplete) {
  const Env tuning = {{"NCCL_ALGO", "Ring"},
                      {"NCCL_DEBUG", "WARN"},
                      {"RCCL_TREES", "t"},
                      {"FI_PROVIDER", "it's $(tcp) \"a\""},
                      {"GLOO_SOCKET_IFNAME", "lo"},
                      {"NVSHMEM_HCA_LIST", "mlx5"},
                      {"UCX_TLS", "rc"},
                      {"LISTED", "1"}};
  vault.Put("secret/nccl", With(tuning, {{"NCCL_PROTO@nccl:2.30", "LL"},
                                         {"MY_KEY", "private"},
                                         {"NCCL_MY_KEY", "private"},
                                         {"NCCL_SOCKET_MAGIC", "private"},
                                         {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}}));
  const std::string user = "export NCCL_ENV_VAULT_EXPORT=LISTED NCCL_ALGO=Tree NCCL_IB_SL=1";
  const Finished job = Launch("env", user);
  EXPECT_THAT(ParseAssignments(job), IsSupersetOf(tuning));
  EXPECT_THAT(job.out,
              AllOf(Not(HasSubstr("private")), Not(ContainsRegex("\nNCCL_(PROTO|IB_SL)="))));

  const PluginRun run =
      ParsePluginRun(Launch("plugin init getenv:NCCL_PROTO get:MY_KEY getenv:NCCL_MY_KEY", user));
  EXPECT_EQ(run.values, (Env{{"NCCL_PROTO", "LL"}, {"MY_KEY", "private"}}));
  const size_t warning = run.log.find("overrules the environment for: NCCL_ALGO, NCCL_IB_SL;");
  EXPECT_NE(warning, std::string::npos) << run;
  EXPECT_EQ(run.log.find("overrules", warning + 1), std::string::npos) << run;
}

TEST_P(EveryLauncher, ReadsOnce) {
  vault.Put("secret/nccl", {{"MY_KEY", "MARKED"}});
  const Finished job = Launch("cd / && rm -r " + home + "/.config " + folder.Path("ca.pem") + R"sh(
    unset "${!VAULT_@}"
    { for rank in {1..8}; do plugin init get:MY_KEY & done; wait; } | grep -c MARKED
    nccl-vault exec --plugin -- nccl-vault show --reveal | grep -c MARKED
    find )sh" + root + R"sh( -mindepth 1 -perm /077
    ! grep -r -e MARKED -e MY_KEY -e "$(key)" )sh" +
                              root);
  EXPECT_THAT(job, Prints("8\n1\n"));
  EXPECT_THAT(vault.requests(), SizeIs(2 * GetParam().nodes_that_read)) << "a login and a read";
}

TEST_P(EveryLauncher, GivesOneVersionToRanksThatCannotCompare) {
  const std::string as_of = std::to_string(time(nullptr) - 1800);
  for (const int minutes_ago : {60, 9}) {
    vault.SetClockOffset(-std::chrono::minutes(minutes_ago));
    vault.Put("secret/job", {{"NCCL_ALGO", std::to_string(minutes_ago)}});
  }
  vault.SetClockOffset({});
  const std::string on_two_nodes = "WORLD_SIZE=16 LOCAL_WORLD_SIZE=8 plugin init get:NCCL_ALGO";
  const std::string job = "export NCCL_CUMEM_ENABLE=0 NCCL_ENV_VAULT_PATH=secret/job ";
  const Env older = {{"NCCL_ALGO", "60"}};
  const Env newest = {{"NCCL_ALGO", "9"}};
  EXPECT_EQ(Values(on_two_nodes, job + "NCCL_ENV_VAULT_PINNED=secret/job@1"), older);
  EXPECT_EQ(Values(on_two_nodes, job + "NCCL_ENV_VAULT_AS_OF=" + as_of), older);
  EXPECT_EQ(Values("WORLD_SIZE=8 LOCAL_WORLD_SIZE=8 plugin init get:NCCL_ALGO", job), newest);
  if (GetParam().is_for_whole_job) {
    EXPECT_EQ(Values(on_two_nodes, job), newest);
  } else {
    ExpectStop(on_two_nodes, job, "with NCCL_ENV_VAULT_PINNED='secret/job@2'");
    EXPECT_EQ(Values(on_two_nodes, job + "SLURM_JOB_START_TIME=$((EPOCHSECONDS - 60))"), newest);
  }
  vault.Mount("old", 1);
  vault.Put("old/nccl", older);
  ExpectStop(on_two_nodes, job + "NCCL_ENV_VAULT_PATH=secret/job@1,old/nccl", "KV v1");
}

TEST_P(EveryLauncher, GivesEachNodeItsOwnValues) {
  vault.Put("secret/nccl", {{"NCCL_IB_HCA@host:head", "head's"},
                            {"NCCL_IB_HCA@host:worker", "worker's"},
                            {"NCCL_IB_TC@host:head", "1"},
                            {"NCCL_IB_SL@host:head", "1"},
                            {"NCCL_ALGO@tag:nodes@tag:users", "Ring"}});
  const std::string user =
      "export NCCL_CONF_FILE=" + folder.Write("nccl.conf", "NCCL_ENV_VAULT_FACTS=tag:nodes\n") +
      " NCCL_ENV_VAULT_FACTS=host:head,tag:users NCCL_IB_SL=users";
  for (const std::string ask : {"get:", "getenv:"}) {
    const std::string steps = "plugin init " + ask + "NCCL_{IB_HCA,IB_TC,IB_SL,ALGO}";
    EXPECT_EQ(Values(steps, user), (Env{{"NCCL_IB_HCA", "head's"},
                                        {"NCCL_IB_TC", "1"},
                                        {"NCCL_IB_SL", "1"},
                                        {"NCCL_ALGO", "Ring"}}));
    EXPECT_EQ(
        Values("NCCL_ENV_VAULT_PRECEDENCE=env NCCL_ENV_VAULT_FACTS=host:worker " + steps, user),
        (Env{{"NCCL_IB_HCA", "worker's"}, {"NCCL_IB_SL", "users"}}));
  }
  for (const std::string early : {"UCX_TLS", "FI_PROVIDER"}) {
    vault.Put("secret/nccl", {{early + "@host:head", "head's"}, {early, "others'"}});
    const std::string on_worker = "export NCCL_ENV_VAULT_FACTS=host:worker; ";
    ExpectStop(
        on_worker + "plugin init", user,
        "its own " + early +
            " before the program starts; put `nccl-vault exec --plugin --` before each rank");
    const std::string print = "nccl-vault exec --plugin -- printenv " + early;
    EXPECT_THAT(Launch(on_worker + print, user), Prints("others'\n"));
  }
}

TEST_P(EveryLauncher, SpreadsNoCredential) {
  vault.Put("secret/nccl", {{"MY_KEY", "MARKED"},
                            {"NCCL_MY_KEY", "MARKED"},
                            {"NCCL_SOCKET_MAGIC", "MARKED"},
                            {"NCCL_ALGO", "Ring"}});
  const Finished job =
      Launch(R"sh(env; cat /proc/{$PPID,$$}/cmdline; plugin init finalize; nccl-vault check
    env | grep NCCL | grep -cF "$(key)" | sed 's/^/keys in sight: /')sh",
             "export NCCL_DEBUG=INFO");
  EXPECT_THAT(job, Prints(AllOf(HasSubstr("init 0"), HasSubstr("keys in sight: 0"))));
  EXPECT_THAT(job.out + job.err + TextBelow(records), Not(ContainsRegex("MARKED|hv[sb]\\.")));

  const Finished with_token =
      Launch("env", "export VAULT_TOKEN=hvs.users VAULT_HEADERS='{\"A\":\"hvs.header\"}'");
  Env env = ParseAssignments(with_token);
  EXPECT_EQ(env.erase("VAULT_TOKEN") + env.erase("VAULT_HEADERS"),
            GetParam().keeps_environment ? 2U : 0U);
  EXPECT_THAT(testing::PrintToString(Assignments(env)), Not(HasSubstr("hvs.")));
}

TEST_P(EveryLauncher, IsRecorded) {
  EXPECT_THAT(Launch("plugin init", "export NCCL_ENV_VAULT_REPORT=none"), Prints("init 0\n"));
  EXPECT_TRUE(!fs::exists(records) || TextBelow(records).empty());

  EXPECT_THAT(Launch("cd / && OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 plugin init finalize"),
              Prints("init 0\n"));
  EXPECT_EQ(fs::status(records).permissions(), fs::perms::owner_all);
  EXPECT_THAT(Command({"explain"}, {{"HOME", home}}),
              Prints(AllOf(testing::StartsWith("ok"), HasSubstr("secret/nccl@1"))));

  EXPECT_THAT(Launch("cd / && plugin init", "cd && export NCCL_ENV_VAULT_REPORT=named"),
              Prints("init 0\n"));
  EXPECT_THAT(TextBelow(home + "/named"), HasSubstr(R"("event":"init")"));
}

TEST_P(EveryLauncher, StopsOtherwise) {
  ExpectStop("plugin init", "export NCCL_ENV_VAULT_PATH=secret/none NCCL_ENV_VAULT_REQUIRED=0",
             "could not read secret/none");
  ExpectStop("plugin init", "export NCCL_ENV_VAULT_PAHT=secret/job",
             "did you mean NCCL_ENV_VAULT_PATH?");
  ExpectStop("plugin init", "export NCCL_VAULT_STRICT=flase", "NCCL_VAULT_STRICT is not a boolean");

  const std::string steps = "plugin init get:NCCL_GRAPH_FILE >&2; printenv NCCL_GRAPH_FILE";
  const auto expect_guard_beside = [&](const std::string& graph, const std::string& before) {
    const Finished job = Launch(steps, before);
    EXPECT_THAT(job, Prints(kGuard + std::string("\n")));
    EXPECT_THAT(job.err, HasSubstr(graph));
  };
  expect_guard_beside(R"(unset "NCCL_GRAPH_FILE")", "");
  expect_guard_beside(R"("NCCL_GRAPH_FILE" "/users.xml")", "export NCCL_GRAPH_FILE=/users.xml");
  vault.Put("secret/nccl", {{"NCCL_GRAPH_FILE", "/secrets.xml"}});
  expect_guard_beside(R"("NCCL_GRAPH_FILE" "/secrets.xml")", "");
}

TEST_P(EveryLauncher, LetsTheProgramSetWhatIsNotLocked) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"},
                            {"NCCL_PROTO", "LL"},
                            {"NCCL_IB_TC", "1"},
                            {"MY_KEY", "secret's"},
                            {"NCCL_DEBUG", "WARN"},
                            {"NCCL_ENV_LOCKED", "NCCL_IB_TC"}});
  const Env expected = {{"NCCL_ALGO", "before"},
                        {"NCCL_PROTO", "after"},
                        {"NCCL_IB_TC", "1"},
                        {"MY_KEY", "before"},
                        {"NCCL_DEBUG", "VERSION"}};
  EXPECT_EQ(
      Values(
          "plugin setenv:{NCCL_ALGO,NCCL_IB_TC,MY_KEY}=before init setenv:NCCL_{PROTO,IB_TC}=after "
          "get:{NCCL_{ALGO,PROTO,IB_TC,DEBUG},MY_KEY}",
          "export NCCL_DEBUG=VERSION NCCL_ALGO=users"),
      expected);
}

INSTANTIATE_TEST_SUITE_P(HandOver, EveryLauncher, testing::ValuesIn(Launchers()),
                         [](const auto& launcher) { return launcher.param.name; });

}  // namespace
}  // namespace test_support
