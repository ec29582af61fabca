#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>
#include <regex>

#include "real/support/peers.h"
#include "real/support/real_slurm.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {

inline constexpr char kSlurmNccl[] = "nccl-v2/lib/libnccl.so.2";

// Real Vault, set up by the shipped script, and the project's files laid out as installed.
class SlurmRecipe : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    REQUIRE_PEER(kSlurmNccl);
    if (const std::string obstacle = SlurmObstacle(); !obstacle.empty()) {
      if (PeersAreRequired()) GTEST_FAIL() << obstacle;
      GTEST_SKIP() << obstacle;
    }
    Install(SOURCE_DIR "/deploy", "share/nccl-env-vault");
    Install(kPlugin, "lib/libnccl-env-vault.so");
    Install(BUILD_DIR "/bin/nccl-vault", "bin/nccl-vault");
    std::filesystem::create_directory(CacheRoot());

    vault_ = std::make_unique<RealVault>();
    PutVersion(1);
    const std::string path = PeerPath("vault/bin") + ":" + getenv("PATH");
    const Finished configured =
        RunProcess({Prefix() + "/share/nccl-env-vault/vault/configure", "--approle"},
                   With(vault_->ClientEnv(vault_->root_token()), {{"PATH", path}}));
    ASSERT_EQ(configured.status, 0) << configured.err;
    const std::string role = "auth/approle/role/nccl-slurm";
    secret_id_ = vault_->Api("POST", role + "/secret-id", "{}").at("data.secret_id");

    env_ = {
        {"PATH", path},
        {"VAULT_ADDR", vault_->address()},
        {"VAULT_CACERT", vault_->ca_file()},
        {"NCCL_VAULT_ROLE_ID", vault_->Api("GET", role + "/role-id").at("data.role_id")},
        {"NCCL_VAULT_SECRET_ID_FILE", files_.Write("id", "\xEF\xBB\xBF" + secret_id_ + "\r\n")},
        {"NCCL_VAULT_CACHE_ROOT", CacheRoot()},
        {"NCCL_SOCKET_IFNAME", "lo"},
        {"NCCL_COMM_ID", "127.0.0.1:1"},
        // For the tests' job scripts.
        {"FILES", files_.path()},
        {"PROLOGUE", Shipped("prologue.sh")},
        {"HOST", BUILD_DIR "/bin/nccl-host"},
        {"NCCL", PeerPath(kSlurmNccl)},
    };
    slurm_ = std::make_unique<RealSlurm>("TaskProlog=\"" + Shipped("task-prolog") + "\"");
  }

  std::string Prefix() const { return files_.Path("any prefix"); }
  std::string CacheRoot() const { return files_.Path("node caches"); }
  std::string Shipped(const std::string& name) const {
    return Prefix() + "/share/nccl-env-vault/slurm/" + name;
  }

  void Install(const std::string& from, const std::string& to) const {
    const std::filesystem::path target = Prefix() + "/" + to;
    std::filesystem::create_directories(target.parent_path());
    std::filesystem::copy(from, target, std::filesystem::copy_options::recursive);
  }

  // The port in NCCL's id tells which version a rank used.
  void PutVersion(int version) const {
    const std::string address = "127.0.0.1:" + std::to_string(20000 + version);
    EXPECT_EQ(vault_->Put("secret/nccl", {{"NCCL_COMM_ID", address}}), version);
  }

  static std::vector<int> VersionsUsed(const std::string& output) {
    const std::regex line(R"(address 127\.0\.0\.1:(\d+))");
    std::vector<int> versions;
    for (std::sregex_iterator at(output.begin(), output.end(), line), end; at != end; ++at) {
      versions.push_back(std::stoi((*at)[1]) - 20000);
    }
    return versions;
  }

  // In `body`, `ranks` runs a step of two NCCL tasks, and `pause` waits for Resume.
  std::string Script(const std::string& name, const std::string& body) const {
    return files_.Write(name, R"(#!/usr/bin/env bash
#SBATCH --ntasks=2
ranks() { srun "$HOST" "$NCCL"; }
pause() { echo paused; until [[ -e $FILES/resume ]]; do sleep 0.1; done; }
)" + body);
  }

  [[nodiscard]] bool Pauses(const std::string& job) const {
    return WaitUntil([&] { return slurm_->Output(job).find("paused\n") != std::string::npos; });
  }
  void Resume() const { files_.Write("resume", ""); }

  // A line that a job wrote to $FILES/name.
  std::string Saved(const std::string& name) const {
    const std::string text = ReadWholeFile(files_.Path(name));
    return text.substr(0, text.find('\n'));
  }

  std::string SubmitExample(const Env& changes = {}) const {
    return slurm_->Submit(
        {"--ntasks=4", Shipped("example.sbatch"), env_.at("HOST"), env_.at("NCCL")},
        With(With(env_, {{"NCCL_VAULT_PREFIX", Prefix()}}), changes));
  }

  TempDir files_;
  std::unique_ptr<RealVault> vault_;
  std::unique_ptr<RealSlurm> slurm_;
  std::string secret_id_;
  Env env_;
};

}  // namespace test_support
