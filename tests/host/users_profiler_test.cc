#include <filesystem>

#include "host/comparison_fixture.h"

namespace test_support {
namespace {

class UsersProfilerTest : public ComparisonTest {
 protected:
  // Says which profiler had events, and whether the ranks were compared. It also checks that this
  // profiler is the one that NCCL finds by itself.
  std::string Outcome(const Env& env, std::vector<std::string> steps = {},
                      const std::string& version = "23007") const {
    steps.push_back(meet_odd_rank_);
    const auto profiled = [](const Finished& run) {
      const size_t end = run.out.find(" of rank 0 had events\n");
      return end == std::string::npos ? "none" : run.out.substr(end - 2, 2);
    };
    const Finished run = Rank(steps, env, version);
    EXPECT_EQ(profiled(run),
              profiled(Rank(steps, With(env, {{"NCCL_ENV_VAULT_COMPARE", "off"}}), version)));
    return profiled(run) + (testing::Value(run, IsRefused()) ? ", compared" : ", alone");
  }

  std::string CopyOf(int abi, const std::string& name) const {
    std::filesystem::copy(ProfilerOfAbi(abi), folder.Path(name));
    return folder.Path(name);
  }

 private:
  std::string meet_odd_rank_ = MeetOddRank();
};

TEST_F(UsersProfilerTest, KeepsItsAbiBehindOursOrHasNcclToItself) {
  const auto of_abi = [](int abi) { return Env{{"NCCL_PROFILER_PLUGIN", ProfilerOfAbi(abi)}}; };
  EXPECT_EQ(Outcome(of_abi(4)), "v4, alone");
  EXPECT_THAT(Rank({"make:me,same"}, With(of_abi(4), {{"NCCL_DEBUG", "INFO"}}), "22809").err,
              HasSubstr("does not compare the ranks: NCCL must load the user's profiler itself"));
  EXPECT_EQ(Outcome(of_abi(5), {}, "22809"), "v5, compared");
  EXPECT_EQ(Outcome(of_abi(5), {}, "23203"), "v5, compared");
  EXPECT_EQ(Outcome(of_abi(6), {}, "23203"), "v6, compared");
  EXPECT_EQ(Outcome(of_abi(7), {}, "23203"), "v7, compared");
  EXPECT_EQ(Outcome(of_abi(7), {}, "22809"), "none, alone");
}

TEST_F(UsersProfilerTest, IsFoundByEachKindOfName) {
  const Env on_path = {{"LD_LIBRARY_PATH", kLibraryDir}};
  for (const char* name : {"v6", "libnccl-profiler-v6.so"})
    EXPECT_EQ(Outcome(With(on_path, {{"NCCL_PROFILER_PLUGIN", name}})), "v6, compared") << name;
  EXPECT_EQ(Outcome({{"NCCL_PROFILER_PLUGIN", "STATIC_PLUGIN"}}, {"load:" + ProfilerOfAbi(6)}),
            "v6, compared");

  CopyOf(5, "libnccl-profiler.so");
  const Env with_default = {{"LD_LIBRARY_PATH", folder.Path("")}};
  EXPECT_EQ(Outcome(with_default), "v5, compared");
  EXPECT_EQ(Outcome(With(with_default, {{"NCCL_PROFILER_PLUGIN", "none"}})), "none, compared");
  vault.Put("secret/nccl", {{"NCCL_PROFILER_PLUGIN", ProfilerOfAbi(6)}});
  EXPECT_EQ(Outcome(with_default), "v6, compared");
}

#ifndef ENV_VAULT_SANITIZED  // A sanitizer wraps dlopen, which then no longer knows its caller.
TEST_F(UsersProfilerTest, IsFoundOnNcclsOwnSearchPath) {
  EXPECT_EQ(Outcome({{"NCCL_PROFILER_PLUGIN", "$ORIGIN/libnccl-profiler-v6.so"}}), "v6, alone");
  const Env named = {{"NCCL_PROFILER_PLUGIN", "v6"}};
  EXPECT_EQ(Outcome(named), "none, compared");
  EXPECT_EQ(
      Outcome(named, {"nccl:" BUILD_DIR "/lib/libmade-up-nccl-with-runpath.so", "start:23007"}),
      "v6, compared");
}
#endif

TEST_F(UsersProfilerTest, IsFoundInsideTheNetPlugin) {
  const std::string net = CopyOf(5, "libnccl-net.so");
  const Env on_path = {{"LD_LIBRARY_PATH", folder.Path("")}};
  EXPECT_EQ(Outcome(on_path, {"load:" + net}), "v5, compared");
  EXPECT_EQ(Outcome(on_path), "none, compared") << "NCCL has not loaded that net plugin";
  EXPECT_EQ(
      Outcome({{"NCCL_NET_PLUGIN", net}, {"NCCL_PROFILER_PLUGIN", "missing"}}, {"load:" + net}),
      "v5, compared");
  EXPECT_EQ(Outcome({{"NCCL_NET_PLUGIN", net + ",other"}}, {"load:" + net}), "v5, alone");
}

TEST_F(UsersProfilerTest, MayChangeBetweenCommunicators) {
  EXPECT_EQ(Outcome({}, {"make:me,same", "setenv:NCCL_PROFILER_PLUGIN=" + ProfilerOfAbi(6)}),
            "v6, alone");
}

TEST_F(UsersProfilerTest, ALibraryThatIsNoProfilerChangesNothing) {
  for (const char* library : {kPlugin, kOtherPlugin})
    EXPECT_EQ(Outcome({{"NCCL_PROFILER_PLUGIN", library}}, {"make:me,same"}), "none, compared");
}

}  // namespace
}  // namespace test_support
