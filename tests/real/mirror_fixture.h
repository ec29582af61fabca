#pragma once

#include <gmock/gmock.h>

#include <ctime>
#include <filesystem>

#include "real/support/peers.h"
#include "real/support/real_vault.h"

namespace test_support {

// Fills a mirror from real Vault, and reads it as a user with no credential.
class RealMirror : public testing::Test {
 protected:
  static constexpr char kSecret[] = "secret/nccl";
  static constexpr char kOurs[] = BUILD_DIR "/bin/nccl-vault";

  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    vault = std::make_unique<RealVault>();
    writer_env = With(vault->ClientEnv(vault->root_token()), {{"NCCL_CONF_FILE", "/dev/null"}});
  }

  int Put(const std::string& value) const { return vault->Put(kSecret, {{"NCCL_ALGO", value}}); }
  void Purge() const { vault->Api("DELETE", "secret/metadata/nccl"); }

  Finished Sync(const std::string& delay = "0", const Env& changes = {}) const {
    return RunProcess({kOurs, "sync", mirror, "--delay", delay}, With(writer_env, changes));
  }

  Env UserEnv(const Env& job) const {
    return With({{"NCCL_ENV_VAULT_MIRROR", mirror}, {"NCCL_CONF_FILE", "/dev/null"}}, job);
  }

  // Gives NCCL_ALGO, or the error.
  std::string Read(const Env& job = {}, const std::string& command = kOurs) const {
    const Finished run = RunProcess({command, "exec", "--", "printenv", "NCCL_ALGO"}, UserEnv(job));
    return run.status == 0 ? run.out.substr(0, run.out.size() - 1) : run.err;
  }

  static Env StartedIn(int seconds) {
    return {{"SLURM_JOB_ID", "1"},
            {"SLURM_JOB_START_TIME", std::to_string(time(nullptr) + seconds)}};
  }

  static Env Pinned(int version) {
    return {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@" + std::to_string(version)}};
  }

  std::unique_ptr<RealVault> vault;
  Env writer_env;
  TempDir folder;
  const std::string mirror = folder.Path("mirror");
};

}  // namespace test_support
