#include "host/comparison_fixture.h"
#include "support/made_up_communicator.h"

namespace test_support {
namespace {

constexpr char kRecordsInLog[] = "NCCL_ENV_VAULT_REPORT";

TEST_F(ComparisonTest, RanksThatDifferAreRefusedOnEachReleaseAndEqualOnesAreNot) {
  const std::string meet_odd_rank = MeetOddRank();
  for (const Layout& layout : kLayouts) {
    const std::string version = std::to_string(layout.version);
    EXPECT_THAT(Rank({meet_odd_rank}, {}, version), IsRefused()) << version;
    const Finished equal = Rank({"make:same,me,same"}, {}, version);
    EXPECT_EQ(equal.out + equal.err, "made\n") << version;
  }
}

TEST_F(ComparisonTest, TheMessageNamesTheRankAndThisRanksValuesWithTheirSources) {
  const std::string first = TagOfRank();
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring,Tree"}});
  const Finished run =
      Rank({"make:" + first + ",me," + first}, {{"NCCL_MAX_CTAS", "4"},
                                                {"NCCL_ENV_VAULT_NEXT", kOtherPlugin},
                                                {"OTHER_ANSWERS", "NCCL_PROTO=LL"}});
  const auto message = testing::ContainsRegex(
      "ncclEnvVault found that rank 1 differs from rank 0 in a setting that can hang a job, in a "
      "communicator of 3 ranks. This is rank 1 on .*, with NCCL_PROTO=LL from NCCL_ENV_VAULT_NEXT "
      "and NCCL_ALGO=Ring,Tree from secret/nccl@2 and NCCL_MAX_CTAS=4 from the environment. It has "
      "secret/nccl@2, and rank 0 has version 1 of the secret. To see all ranks' settings, start "
      "the "
      "job with NCCL_ENV_VAULT_REPORT=FOLDER and run `nccl-vault explain --last`. "
      "NCCL_ENV_VAULT_COMPARE=warn lets such a job run");
  EXPECT_THAT(run.out, message);
  EXPECT_THAT(run.err, message);
}

TEST_F(ComparisonTest, TheLongestMessageFitsNcclsErrorAndShowsNoToken) {
  const std::string path = "secret/" + std::string(200, 'p');
  vault.Put(path, {{"NCCL_ALGO", "hvs.CAESIJ0123456789abcdefghijklmnopqrstuvwxyz"},
                   {"NCCL_PROTO", std::string(4000, ',')}});
  std::string ranks = "make:me";
  const std::string other = TagOfRank();
  for (int rank = 0; rank < 10001; ++rank) ranks += rank % 2 == 0 ? "," + other : ",same";
  const Finished run = Rank({ranks}, {{"NCCL_ENV_VAULT_PATH", path}});
  EXPECT_THAT(run.out, testing::EndsWith("lets such a job run\"\n"));
  EXPECT_THAT(run.out + run.err, Not(HasSubstr("CAESIJ")));
}

TEST_F(ComparisonTest, ARankThatFellBackIsComparedByWhatItHas) {
  const Env refused = {{"VAULT_TOKEN", "wrong"}};
  EXPECT_THAT(Rank({"make:me," + TagOfRank(refused)}).out,
              HasSubstr("rank 1 has not read the secret"));
  EXPECT_THAT(Rank({"make:me," + TagOfRank()}, refused), IsRefused());
  EXPECT_EQ(Rank({"make:me," + TagOfRank()}, With(refused, {{"NCCL_ALGO", "ring"}})).out, "made\n");
}

TEST_F(ComparisonTest, VersionsThatAgreeRunWithOneWarningForTheProcess) {
  const std::string make = "make:me," + TagOfRank();
  vault.Put("secret/nccl", {{"NCCL_ALGO", "RING"}, {"NCCL_SOCKET_MAGIC", "7"}});
  const Finished run = Rank({make, make});
  EXPECT_EQ(run.out, "made\nmade\n");
  EXPECT_EQ(
      run.err,
      "NCCL WARN ENV/Plugin: ncclEnvVault found that rank 1 has version 1 of the secret, while "
      "this rank has secret/nccl@2; they agree on the settings that can hang a job, so it "
      "runs on\n");
}

TEST_F(ComparisonTest, WarnPrintsTheSameMessageOnceAndRunsOn) {
  const std::string make = MeetOddRank();
  const Finished run = Rank({make, make}, {{"NCCL_ENV_VAULT_COMPARE", "warn"}});
  EXPECT_EQ(run.out, "made\nmade\n");
  EXPECT_EQ(run.err, Rank({make}).err);
  EXPECT_EQ(CountLines(run.err), 1);
}

TEST_F(ComparisonTest, OffAndAnUntestedReleaseLeaveNcclAlone) {
  const std::vector<std::string> steps = {"ask:NCCL_CUMEM_ENABLE", "ask:NCCL_PROFILER_PLUGIN"};
  EXPECT_EQ(Rank(steps, {{"NCCL_ENV_VAULT_COMPARE", "off"}}).out, "1\nunset\n");
  for (const char* version : {"22807", "23008", "23100", "23300"})
    EXPECT_EQ(Rank(steps, {}, version).out, "1\nunset\n") << version;
  EXPECT_THAT(Rank({}, {{"NCCL_DEBUG", "INFO"}}, "22807").err,
              HasSubstr("does not compare the ranks: the comparison is not tested on NCCL 2.28.7"));
}

TEST_F(ComparisonTest, AMisspeltModeIsAnError) {
  EXPECT_THAT(Rank({}, {{"NCCL_ENV_VAULT_COMPARE", "0"}}).err,
              HasSubstr("NCCL_ENV_VAULT_COMPARE is none of stop, warn and off"));
}

TEST_F(ComparisonTest, ATagIsSentOnlyWhereNcclWouldTurnCuMemOn) {
  const std::string tag = TagOfRank();
  const std::vector<std::string> with_cuda = {"load:" BUILD_DIR "/lib/stand-in/libcuda.so.1"};
  for (const std::string on : {"2", "0x1", "", "-2", "99999999999999999999"})
    EXPECT_EQ(TagOfRank({{"NCCL_CUMEM_ENABLE", on}, {"STAND_IN_GPUS", "11"}}, with_cuda), tag)
        << on;
  for (const std::string off : {"0", "-1", "true", "4294967296"})
    EXPECT_EQ(TagOfRank({{"NCCL_CUMEM_ENABLE", off}, {"STAND_IN_GPUS", "11"}}, with_cuda), off);

  const Env automatic = {{"NCCL_CUMEM_ENABLE", "-2"}};
  EXPECT_EQ(TagOfRank(automatic), "-2") << "CUDA is not loaded";
  for (const Env& cuda : {Env{}, Env{{"STAND_IN_GPUS", ""}}, Env{{"STAND_IN_GPUS", "10"}},
                          Env{{"STAND_IN_GPUS", "1"}, {"STAND_IN_DRIVER", "11080"}}})
    EXPECT_EQ(TagOfRank(With(automatic, cuda), with_cuda), "-2") << testing::PrintToString(cuda);

  vault.Put("secret/nccl", {{"NCCL_CUMEM_ENABLE", "0"}});
  EXPECT_EQ(TagOfRank(), "0");
}

TEST_F(ComparisonTest, TheTagHasTheValuesOfWhenNcclFirstAsks) {
  const std::string set = "setenv:NCCL_BUFFSIZE=1024";
  const std::string odd = TagOfRank({{"NCCL_BUFFSIZE", "1024"}});
  EXPECT_EQ(TagOfRank({}, {set}), odd);
  const std::string ask = "ask:NCCL_CUMEM_ENABLE";
  EXPECT_EQ(Rank({ask, set, ask}).out, TagOfRank() + "\n" + TagOfRank() + "\n");
  EXPECT_EQ(TagOfRank({{"NCCL_ALGO", "Tree"}}), TagOfRank()) << "the secret overrules it";
}

TEST_F(ComparisonTest, OnlyNcclSeesTheTagAndOurProfiler) {
  for (const char* version : {"22809", "23007"}) {
    const Finished run = Rank({"make:me,same", "get:NCCL_CUMEM_ENABLE", "getenv:NCCL_CUMEM_ENABLE",
                               "get:NCCL_PROFILER_PLUGIN", "getenv:NCCL_PROFILER_PLUGIN"},
                              {{kRecordsInLog, "stderr"}}, version);
    EXPECT_EQ(run.out, "made\n1\n1\nunset\nunset\n");
    EXPECT_THAT(run.err, AllOf(Not(HasSubstr(TagOfRank())), Not(HasSubstr("NCCL_PROFILER"))));
  }
}

TEST_F(ComparisonTest, ARefusalReachesNeitherOtherPluginsNorALaterCommunicator) {
  const std::string make = MeetOddRank();
  EXPECT_THAT(Rank({make, "ask:NCCL_PROTO", "make:me,same"}).out,
              testing::EndsWith("run\"\nunset\nmade\n"));
  EXPECT_EQ(Rank({make, "get:NCCL_PROTO", "make:me,same", "ask:NCCL_PROTO"},
                 {{"MADE_UP_FAILS_EARLY", "1"}})
                .out,
            "made\nunset\nmade\nunset\n");
}

TEST_F(ComparisonTest, ThreadsMakeCommunicatorsAtOnce) {
  const Finished run = Rank({"race:me," + TagOfRank({{"NCCL_BUFFSIZE", "1024"}})},
                            {{kRecordsInLog, folder.Path("records")}});
  EXPECT_EQ(CountLines(run.err), 1);
  EXPECT_EQ(RunProcess({"sh", "-c", R"(jq -r '.communicator.verdict // empty' "$0"/* | sort |
                                       uniq -c | xargs)",
                        folder.Path("records")})
                .out,
            "20 agree 20 differ\n");
}

TEST_F(ComparisonTest, EachNcclOfAProcessIsServedByItsOwnRelease) {
  const std::string first = std::string("nccl:") + kMadeUpNccl;
  const std::string second = "nccl:" BUILD_DIR "/lib/libmade-up-nccl-with-runpath.so";
  const std::string make = MeetOddRank();
  EXPECT_THAT(Rank({second, "start:22809", make}), IsRefused());
  EXPECT_THAT(Rank({second, "start:22809", "make:me,same", first, make}), IsRefused());
  EXPECT_EQ(Rank({"make:me,same", second, "start:23300", "ask:NCCL_CUMEM_ENABLE", make}).out,
            "made\n1\nmade\n");
}

TEST_F(ComparisonTest, TheRecordHasALineForEachCommunicator) {
  const auto lines = [&](const std::vector<std::string>& steps, const Env& changes) {
    const std::string log = Rank(steps, With(changes, {{kRecordsInLog, "stderr"}})).err;
    return RunProcess({"jq", "-Rc", "fromjson? | .communicator // empty | [.[]]"}, {}, log).out;
  };
  EXPECT_EQ(lines({"make:same,me", MeetOddRank(), "make:1,me,same,0", "make:me,1", "make:me"}, {}),
            R"(["0xc1",1,2,"agree",null]
["0xc2",0,2,"differ",null]
["0xc3",1,4,"agree","2 of the ranks cannot compare"]
["0xc4",0,2,"unchecked","no other rank can compare"]
["0xc5",0,1,"agree",null]
)");
  EXPECT_EQ(lines({MeetOddRank()}, {{"NCCL_CUMEM_ENABLE", "0"}}),
            "[\"0xc1\",0,2,\"unchecked\",\"cuMem is off\"]\n");

  std::vector<std::string> endless(100, "make:me,same");
  endless.push_back(MeetOddRank());
  EXPECT_EQ(CountLines(lines(endless, {})), 33);
}

}  // namespace
}  // namespace test_support
