#pragma once

#include <ctime>
#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {

// Fills a mirror from the mock, and reads it as a user with no credential.
class MirrorTest : public CliTest {
 protected:
  Finished Sync(const std::string& delay = "0", const Env& changes = {}) const {
    return Command({"sync", mirror, "--delay", delay}, changes);
  }

  void PutAndSync(const mock_vault::Data& data, const std::string& delay = "0") {
    vault.Put("secret/nccl", data);
    const Finished run = Sync(delay);
    EXPECT_EQ(run.status, 0) << run.err;
  }

  Env UserEnv(const Env& changes = {}) const {
    return With({{"NCCL_ENV_VAULT_MIRROR", mirror}, {"NCCL_CONF_FILE", "/dev/null"}}, changes);
  }

  // The script has the command as "$0", and `rank STEP...` loads the plugin that the variables
  // name.
  Finished AsUser(const std::string& script, const Env& changes = {}) const {
    const Env programs = {{"HOST", kPluginHost}, {"PLUGIN", kPlugin}};
    return RunProcess({"bash", "-c", R"(rank() { "$HOST" "${NCCL_ENV_PLUGIN:-$PLUGIN}" init "$@"; }
      export -f rank; )" + script,
                       kCommand},
                      UserEnv(With(programs, changes)));
  }

  // Gives NCCL_ALGO, or the error.
  std::string Algorithm(const Env& changes = {}) const {
    const Finished run =
        RunProcess({kCommand, "exec", "--", "printenv", "NCCL_ALGO"}, UserEnv(changes));
    return run.status == 0 ? run.out.substr(0, run.out.size() - 1) : run.err;
  }

  static std::string SecondsFromNow(int seconds) { return std::to_string(time(nullptr) + seconds); }

  // The file of that copy, in a mirror of one secret.
  std::string FileOfCopy(int number) const {
    for (const auto& file : std::filesystem::directory_iterator(mirror + "/versions")) {
      if (file.path().string().ends_with("." + std::to_string(number) + ".json"))
        return file.path();
    }
    return "";
  }

  const std::string mirror = folder.Path("mirror");
};

}  // namespace test_support
