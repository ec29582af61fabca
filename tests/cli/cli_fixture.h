#pragma once

#include <sstream>

#include "host/host_fixture.h"

namespace test_support {

inline constexpr char kCommand[] = BUILD_DIR "/bin/nccl-vault";

inline void PrintTo(const Finished& run, std::ostream* out) {
  *out << "status " << run.status << ", stdout: " << run.out << "stderr: " << run.err;
}

// Reads what `env` printed.
inline Env ParseAssignments(const Finished& run) {
  EXPECT_EQ(run.status, 0) << run.err;
  Env env;
  std::istringstream lines(run.out);
  for (std::string line; std::getline(lines, line);)
    env[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  return env;
}

MATCHER_P(Prints, out, "") { return arg.status == 0 && testing::Value(arg.out, out); }

MATCHER_P(FailsSaying, cause, "") {
  return arg.status == 1 && arg.out.empty() && arg.err.find(cause) != std::string::npos;
}

// Runs nccl-vault against the mock.
class CliTest : public HostTest {
 protected:
  // The user's own ~/.nccl.conf stays out of it.
  Env CommandEnv(const Env& changes = {}) const {
    return JobEnv(With({{"NCCL_CONF_FILE", "/dev/null"}, {"NCCL_ENV_PLUGIN", kPlugin}}, changes));
  }
  Finished Command(std::vector<std::string> arguments, const Env& changes = {},
                   const std::string& input = "") const {
    arguments.insert(arguments.begin(), kCommand);
    return RunProcess(arguments, CommandEnv(changes), input);
  }
  // The script has the command as "$0".
  Finished Shell(const std::string& script, const Env& changes = {}) const {
    return RunProcess({"sh", "-c", script, kCommand}, CommandEnv(changes));
  }
};

}  // namespace test_support
