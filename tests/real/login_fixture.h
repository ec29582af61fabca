#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <string>

#include "nccl/types.h"
#include "real/support/peers.h"
#include "real/support/real_logins.h"
#include "support/plugin_run.h"

namespace test_support {

// A real Vault that holds secret/nccl, and the checks on a plugin that reads it.
class RealVaultWithSecret : public testing::Test {
 protected:
  static constexpr char kRead[] = "read secret/data/nccl";
  static constexpr char kRevoke[] = "update auth/token/revoke-self";

  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    vault_ = std::make_unique<RealVault>();
    vault_->Put("secret/nccl", {{"NCCL_ALGO", "Ring"}});
  }

  static Env Required(const Env& env) { return With(env, {{"NCCL_ENV_VAULT_REQUIRED", "1"}}); }
  static PluginRun Load(const Env& env) { return RunPlugin(Required(env), {"NCCL_ALGO"}); }

  // `env` with Vault's own address, and no token.
  Env Direct(const Env& env) const {
    return With({{"VAULT_ADDR", vault_->address()}, {"VAULT_CACERT", vault_->ca_file()}}, env);
  }

  // The file ends in a newline, as one that a shell wrote does.
  Env LoginBy(const std::string& method, const std::string& role,
              const std::string& credential) const {
    return {{"NCCL_ENV_VAULT_AUTH", method},
            {"NCCL_ENV_VAULT_ROLE", role},
            {"NCCL_ENV_VAULT_CREDENTIAL_FILE",
             dir_.Write(mock_vault::RandomHex(8), credential + "\n")}};
  }

  static mock_vault::Role Reader(mock_vault::Role role) {
    role.readable = {"secret/data/nccl"};
    return role;
  }

  static void ExpectLoaded(const PluginRun& run) {
    EXPECT_EQ(run.init, ncclSuccess);
    EXPECT_EQ(run.log, "");
    EXPECT_EQ(run.values, (Env{{"NCCL_ALGO", "Ring"}}));
  }

  static void ExpectFailed(const PluginRun& run, const std::string& cause,
                           const std::string& secret) {
    EXPECT_EQ(run.init, ncclInvalidUsage);
    EXPECT_EQ(run.values, Env{});
    EXPECT_THAT(run.log, testing::HasSubstr(cause));
    EXPECT_THAT(run.log, testing::Not(testing::HasSubstr(secret)));
    EXPECT_EQ(std::count(run.log.begin(), run.log.end(), '\n'), 1) << run.log;
  }

  std::unique_ptr<RealVault> vault_;
  TempDir dir_;
};

}  // namespace test_support
