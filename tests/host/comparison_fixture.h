#pragma once

#include "host/host_fixture.h"

namespace test_support {

inline constexpr char kCommunicatorHost[] = BUILD_DIR "/bin/communicator-host";
inline constexpr char kMadeUpNccl[] = BUILD_DIR "/lib/libmade-up-nccl.so";

inline std::string ProfilerOfAbi(int abi) {
  return BUILD_DIR "/lib/libnccl-profiler-v" + std::to_string(abi) + ".so";
}

// Runs one rank under the made-up NCCL. The others are only their tags.
class ComparisonTest : public HostTest {
 protected:
  Finished Rank(std::vector<std::string> steps, const Env& changes = {},
                const std::string& version = "23007") const {
    steps.insert(steps.begin(),
                 {kCommunicatorHost, std::string("nccl:") + kMadeUpNccl, "start:" + version});
    const Env env = {{"NCCL_ENV_PLUGIN", kPlugin}, {"NCCL_CUMEM_ENABLE", "1"}};
    Finished run = RunProcess(steps, JobEnv(With(env, changes)));
    EXPECT_EQ(run.status, 0) << run.err;
    return run;
  }

  std::string TagOfRank(const Env& changes = {}, std::vector<std::string> steps = {}) const {
    steps.emplace_back("ask:NCCL_CUMEM_ENABLE");
    const std::string line = Rank(steps, changes).out;
    return line.substr(0, line.find('\n'));
  }

  // A step that makes a communicator with a rank of other settings.
  std::string MeetOddRank() const { return "make:me," + TagOfRank({{"NCCL_BUFFSIZE", "1024"}}); }
};

MATCHER(IsRefused, "") { return arg.out.find("ncclEnvVault found that rank") != std::string::npos; }

}  // namespace test_support
