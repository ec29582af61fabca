#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "host/host_fixture.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;

class RecordTest : public HostTest {
 protected:
  static std::string Jq(const std::string& filter, const std::string& lines) {
    const Finished jq = RunProcess({"jq", "-cj", filter}, {}, lines);
    EXPECT_EQ(jq.status, 0) << jq.err << lines;
    return jq.out;
  }

  // Gives a part of the record of one init.
  std::string Recorded(const std::string& filter, const Env& changes = {}) const {
    const std::string log =
        RunSteps({"init"}, With({{"NCCL_ENV_VAULT_REPORT", "stderr"}}, changes)).err;
    return Jq(filter, log.substr(log.find("{\"nccl_env_vault\":1,")));
  }

  Finished RunInto(const std::string& report, const Env& changes = {}) const {
    return RunSteps({"init", "get:NCCL_ALGO", "finalize"},
                    With({{"NCCL_ENV_VAULT_REPORT", report}}, changes));
  }

  static std::string OnlyFileIn(const std::string& path) {
    const std::vector<fs::path> files(fs::directory_iterator(path), {});
    EXPECT_THAT(files, SizeIs(1));
    return files.at(0);
  }
};

MATCHER_P(ServesAndWarns, cause, "") {
  *result_listener << arg.out << arg.err;
  return arg.out == "init 0\nvalue \"NCCL_ALGO\" \"Ring\"\n" && CountLines(arg.err) == 1 &&
         arg.err.find(cause) != std::string::npos;
}

TEST_F(RecordTest, SaysWhereEachSettingCameFrom) {
  vault.Put("secret/site", {{"NCCL_ALGO", "Tree"},
                            {"KEY", "secret"},
                            {"NCCL_IB_SL@tag:a", "1"},
                            {"NCCL_SOCKET_MAGIC", "7"},
                            {"NCCL_ENV_LOCKED", "NCCL_IB_*"}});
  const Env env = {{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/site"},
                   {"NCCL_ENV_VAULT_FACTS", "tag:a"},
                   {"NCCL_ENV_VAULT_NEXT", kOtherPlugin},
                   {"OTHER_ANSWERS", "NCCL_PROTO=LL"},
                   {"NCCL_PROTO", "Simple"},
                   {"NCCL_ALGO", "PAT"},
                   {"NCCL_IB_TC", "3"},
                   {"NCCL_NET", "\xff\n"},
                   {"NCCL_GRAPH_FILE", kGuard}};
  EXPECT_EQ(
      Recorded(".settings[]", env),
      R"({"name":"NCCL_ALGO","source":"secret/nccl@1","value":"Ring","overruled":["secret/site@1","environment"]})"
      R"({"name":"KEY","source":"secret/site@1","overruled":[]})"
      R"({"name":"NCCL_IB_SL","source":"secret/site@1","value":"1","overruled":[],"entry":"NCCL_IB_SL@tag:a","locked":true})"
      R"({"name":"NCCL_SOCKET_MAGIC","source":"secret/site@1","overruled":[]})"
      R"({"name":"NCCL_IB_TC","source":"secret/site@1","value":null,"overruled":["environment"],"locked":true})"
      R"({"name":"NCCL_NET","source":"environment","value":"\\xff\\n","overruled":[]})"
      R"({"name":"NCCL_PROTO","source":"next","value":"LL","overruled":["environment"]})");
}

TEST_F(RecordTest, LeavesOutAValueOfSeveralLines) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring\nAPI_KEY=marked"},
                            {"NCCL_PROTO", "LL\rAPI_KEY=marked"},
                            {"NCCL_IB_SL", "1\r\n"}});
  EXPECT_EQ(Recorded("[.settings[] | {(.name): .value}] | add | [.NCCL_ALGO, .NCCL_PROTO, "
                     ".NCCL_NET, .NCCL_IB_SL]",
                     {{"NCCL_NET", "IB\nAPI_KEY=marked"}}),
            R"([null,null,null,"1\r\n"])");
  EXPECT_THAT(RunInto("stderr").err, Not(HasSubstr("marked")));
}

TEST_F(RecordTest, AValueThatALauncherPassedOnIsNeitherOverruledNorUnasked) {
  const Env passed = {{"NCCL_DEBUG", "WARN"}, {"TORCH_NCCL_BLOCKING_WAIT", "1"}};
  vault.Put("secret/nccl", With(passed, {{"MY_KEY", "a"}}));
  const std::string log = RunInto("stderr", passed).err;
  EXPECT_EQ(Jq("[.settings[]?.overruled[]] + .never_asked", log.substr(log.find('{'))),
            R"([]["MY_KEY"])");
}

TEST_F(RecordTest, TheGroupOfASetGroupIdFolderCanReadThemWhateverTheUmask) {
  for (const auto& [of_folder, of_file] : {std::pair(03777, 0640), {01777, 0600}}) {
    const std::string records = folder.Path(std::to_string(of_folder));
    fs::create_directory(records);
    fs::permissions(records, static_cast<fs::perms>(of_folder));
    RunProcess({"sh", "-c", R"(umask 077 && "$0" "$1" init)", kPluginHost, kPlugin},
               JobEnv({{"NCCL_ENV_VAULT_REPORT", records}}));
    EXPECT_EQ(fs::status(OnlyFileIn(records)).permissions(), static_cast<fs::perms>(of_file));
  }
}

TEST_F(RecordTest, HasEachOutcome) {
  const std::string filter = "[.outcome, .error != null, .layers]";
  const Env cached = {{"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")},
                      {"NCCL_ENV_VAULT_PATH", "secret/nccl@1"},
                      {"NCCL_ENV_VAULT_STALE_IF_ERROR", "1h"},
                      {"VAULT_MAX_RETRIES", "0"}};
  const std::string layers = Recorded(".layers");
  EXPECT_THAT(layers, testing::StartsWith(R"([{"path":"secret/nccl","version":1,"created":"20)"));
  EXPECT_EQ(Recorded(filter, With(cached, {{"NCCL_ENV_VAULT_JOB", "one"}})),
            R"(["loaded",false,)" + layers + "]");
  EXPECT_EQ(Recorded(filter, With(cached, {{"NCCL_ENV_VAULT_JOB", "other"}})),
            R"(["cached",false,)" + layers + "]");
  vault.SetSealed(true);
  EXPECT_EQ(Recorded(filter, With(cached, {{"NCCL_ENV_VAULT_CACHE_TTL", "0"}})),
            R"(["stale",true,)" + layers + "]");
  EXPECT_EQ(Recorded(filter, {{"VAULT_MAX_RETRIES", "0"}}), R"(["fell-back",true,[]])");
  EXPECT_EQ(Recorded(filter, {{"VAULT_ADDR", ""}, {"NCCL_ENV_VAULT_REQUIRED", "1"}}),
            R"(["failed",true,[]])");
}

TEST_F(RecordTest, TheDigestFollowsOnlyWhatRanksMustAgreeOn) {
  const std::string usual = Recorded(".digest");
  EXPECT_EQ(usual,
            RunProcess({"sh", "-c", R"(printf 'NCCL_ALGO=Ring\0' | sha256sum)"}).out.substr(0, 16));
  for (const Env& env : {Env{{"NCCL_IB_HCA", "mlx5"}}, Env{{"NCCL_ALGO", "Tree"}},
                         Env{{"NCCL_ALGO", "Ring"}, {"VAULT_ADDR", ""}}})
    EXPECT_EQ(Recorded(".digest", env), usual);
  for (const Env& env :
       {Env{{"NCCL_PROTO", ""}}, Env{{"NCCL_NET", "a\nb"}}, Env{{"VAULT_ADDR", ""}},
        Env{{"NCCL_ALGO", "Tree"}, {"NCCL_ENV_VAULT_OVERRIDE", "NCCL_ALGO"}},
        Env{{"NCCL_ENV_VAULT_EXPORT", "none"}},
        Env{{"NCCL_ENV_VAULT_NEXT", kOtherPlugin}, {"OTHER_SETS", "NCCL_NET=IB"}}})
    EXPECT_NE(Recorded(".digest", env), usual);
}

TEST_F(RecordTest, ConfirmsNoGuessAtAPrivateValue) {
  const std::string all = "del(.time, .pid, .ms)";
  for (const auto& [name, start] : Env{{"NCCL_SOCKET_MAGIC", ""}, {"NCCL_PROTO", "LL\nKEY="}})
    EXPECT_EQ(Recorded(all, {{name, start + "1"}}), Recorded(all, {{name, start + "2"}}));
}

TEST_F(RecordTest, TakesItsPlaceFromTheInnermostLauncher) {
  const std::string filter = "[.job, .step, .restart, .requeue, .rank, .ranks, .library]";
  EXPECT_EQ(Recorded(filter), R"([null,null,null,null,null,null,"nccl 2.30.7"])");
  EXPECT_FALSE(vault.requests().back().headers.contains("x-correlation-id"));
  Env env = {{"SLURM_JOB_ID", "77"},
             {"SLURM_STEP_ID", "2"},
             {"SLURM_RESTART_COUNT", "1"},
             {"SLURM_PROCID", "3"},
             {"SLURM_NTASKS", "4"}};
  EXPECT_EQ(Recorded(filter, env), R"(["77",2,1,null,3,4,"nccl 2.30.7"])");
  EXPECT_EQ(vault.requests().back().headers.at("x-correlation-id"), "77");
  env = With(env, {{"PMI_RANK", "5"}, {"PMI_SIZE", "6"}});
  EXPECT_EQ(Recorded("[.rank, .ranks]", env), "[5,6]");
  env = With(env, {{"OMPI_COMM_WORLD_RANK", "7"}, {"OMPI_COMM_WORLD_SIZE", "8"}});
  EXPECT_EQ(Recorded("[.rank, .ranks]", env), "[7,8]");
  env = With(env, {{"RANK", "0"},
                   {"TORCHELASTIC_RESTART_COUNT", "0"},
                   {"NCCL_ENV_VAULT_JOB", "mine"},
                   {"VAULT_HEADERS", R"({"X-Correlation-ID":"own"})"}});
  EXPECT_EQ(Recorded(filter, env), R"(["mine",2,0,1,0,null,"nccl 2.30.7"])");
  EXPECT_EQ(vault.requests().back().headers.at("x-correlation-id"), "own");
}

TEST_F(RecordTest, AnyJobNameStaysText) {
  for (const std::string& job : {std::string("../a/b"), std::string("a\r\nX-Evil: 1\x1b"),
                                 std::string(100000, 'a'), std::string(300, '\xe9')}) {
    const TempDir records;
    EXPECT_EQ(RunInto(records.path(), {{"NCCL_ENV_VAULT_JOB", job}}).err, "");
    const std::string file = OnlyFileIn(records.path());
    EXPECT_THAT(fs::path(file).filename().string(),
                testing::MatchesRegex("[%a-zA-Z0-9][-%._a-zA-Z0-9]*\\.jsonl"));
    const std::string name = Jq(R"(select(.event == "init").job)", ReadWholeFile(file));
    EXPECT_TRUE(job.size() < 100 ? name == job : name.size() < 1000) << name;
    mock_vault::Headers headers = vault.requests().back().headers;
    EXPECT_THAT(headers["x-correlation-id"], SizeIs(AllOf(testing::Gt(5), testing::Le(100))));
    EXPECT_FALSE(headers.contains("x-evil"));
  }
}

TEST_F(RecordTest, RanksOfANodeShareAFileAndNeverMixTheirLines) {
  mock_vault::Data large = {{"NCCL_ALGO", "Ring"}};
  for (int entry = 0; entry < 40; ++entry)
    large[std::string(250, 'A') + std::to_string(entry)] = "";
  vault.Put("secret/nccl", large);
  RunPluginsTogether(16, JobEnv({{"NCCL_ENV_VAULT_REPORT", folder.Path("a/b/")}}), {"NCCL_ALGO"});
  const std::string lines = ReadWholeFile(OnlyFileIn(folder.Path("a/b")));
  EXPECT_EQ(CountLines(lines), 32);
  EXPECT_EQ(
      Jq(R"(select((.settings | length) == 41 or (.never_asked | length) == 40) | "x")", lines),
      std::string(32, 'x'));
}

TEST_F(RecordTest, WritesThroughNoLinkAndIntoNoOneElsesFile) {
  const std::string records = folder.Path("records");
  RunInto(records);
  const std::string file = OnlyFileIn(records);
  const std::string victim = folder.Write("victim", "");
  fs::remove(file);
  fs::create_symlink(victim, file);
  EXPECT_THAT(RunInto(records), ServesAndWarns("is a link"));
  fs::remove(file);
  fs::create_hard_link(victim, file);
  EXPECT_THAT(RunInto(records), ServesAndWarns("is a link"));
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0666), 0);
  EXPECT_THAT(RunInto(records), ServesAndWarns("cannot write its record"));
  EXPECT_THAT(RunInto(victim + "/below"), ServesAndWarns("Not a directory"));
  EXPECT_EQ(ReadWholeFile(victim), "");

  fs::rename(victim, file);
  const std::string link = folder.Path("link");
  fs::create_symlink(folder.path(), link);
  EXPECT_EQ(RunInto(link).err, "");
  if (chown(file.c_str(), 65534, 65534) != 0 || lchown(link.c_str(), 65534, 65534) != 0)
    GTEST_SKIP() << "only root can make another user's file";
  EXPECT_THAT(RunInto(records), ServesAndWarns("not this user's own"));
  EXPECT_THAT(RunInto(link), ServesAndWarns("another user's link"));
  EXPECT_EQ(ReadWholeFile(file), "");
}

}  // namespace
}  // namespace test_support
