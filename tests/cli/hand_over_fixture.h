#pragma once

#include <deque>
#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {

namespace fs = std::filesystem;

class HandOverTest : public CliTest {
 protected:
  Env SharedEnv(const Env& changes) const {
    return With({{"NCCL_VAULT_CACHE_ROOT", root}, {"HOST", kPluginHost}}, changes);
  }

  // In the script, `launch COMMAND...` and `plugin STEP...` are what they say.
  Finished Script(const std::string& script, const Env& changes = {}) const {
    return RunProcess({"bash", "-c", R"(launch() { "$0" exec --plugin -- "$@"; }
      plugin() { "$HOST" "$NCCL_ENV_PLUGIN" "$@"; }
      export -f plugin; )" + script,
                       kCommand},
                      CommandEnv(SharedEnv(changes)));
  }

  // Starts a launcher that runs `script` once the test has called Resume.
  Process& StartPaused(const std::string& script, const Env& changes = {}) {
    Process& job = jobs_.emplace_back(
        std::vector<std::string>{kCommand, "exec", "--plugin", "--", "sh", "-c",
                                 "echo paused; until [ -e \"$0\" ]; do sleep 0.05; done; " + script,
                                 folder.Path("resume")},
        CommandEnv(SharedEnv(changes)));
    EXPECT_TRUE(WaitUntil([&] { return !job.Out().empty() || !job.Running(); }));
    return job;
  }
  void Resume() const { folder.Write("resume", ""); }

  static void MakeOld(const fs::path& path, int days) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::days(days));
  }

  const std::string root = folder.Path("root");

 private:
  std::deque<Process> jobs_;
};

}  // namespace test_support
