#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "real/login_fixture.h"

namespace test_support {

class ConfiguredVault : public RealVaultWithSecret {
 protected:
  static Env PathStartingWith(const std::string& folder) {
    return {{"PATH", folder + ":" + std::getenv("PATH")}};  // NOLINT(concurrency-mt-unsafe)
  }

  Finished Configure(std::vector<std::string> arguments, const Env& changes = {}) const {
    arguments.insert(arguments.begin(), SOURCE_DIR "/deploy/vault/configure");
    return RunProcess(arguments, With(With(vault_->ClientEnv(vault_->root_token()), changes),
                                      PathStartingWith(PeerPath("vault/bin"))));
  }

  // Returns how many seconds the token has left.
  int ExpectLeastPrivilege(const std::string& token) const {
    FlatJson held =
        vault_->Api("POST", "auth/token/lookup", mock_vault::JsonObject({{"token", token}}));
    EXPECT_EQ(held["data.type"], "batch");
    EXPECT_EQ(held["data.policies.0"], "nccl-read");
    EXPECT_FALSE(held.contains("data.policies.1"));
    return std::stoi(held.at("data.creation_ttl"));
  }
};

MATCHER_P2(Exits, status, text, "") {
  *result_listener << "status " << arg.status << ":\n" << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

}  // namespace test_support
