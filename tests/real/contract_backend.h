#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <regex>
#include <string>
#include <type_traits>
#include <vector>

#include "mock-vault/server.h"
#include "real/support/http_client.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"

namespace test_support {

// Gives a test one Vault: a mock_vault::Server or a RealVault, whose set-up methods are the same.
template <typename Vault>
class VaultContract : public testing::Test {
 protected:
  static constexpr bool kIsReal = std::is_same_v<Vault, RealVault>;

  void SetUp() override {
    if (kIsReal) REQUIRE_PEER(kVaultPeer);
    vault_ = std::make_unique<Vault>();
  }

  Vault& vault() { return *vault_; }

  std::string RootToken() const {
    if constexpr (kIsReal) {
      return vault_->root_token();
    } else {
      return Vault::kRootToken;
    }
  }

  HttpReply Send(const std::string& target, const std::vector<std::string>& headers) const {
    HttpReply reply = SendHttp(
        {.url = vault_->address() + target, .headers = headers, .ca_file = vault_->ca_file()});
    EXPECT_EQ(reply.error, "") << target;
    return reply;
  }

  // `path` follows /v1/, and is sent as it is.
  HttpReply Get(const std::string& path, const std::string& token) const {
    return Send("/v1/" + path, {"X-Vault-Token: " + token});
  }
  HttpReply Get(const std::string& path) const { return Get(path, RootToken()); }

 private:
  std::unique_ptr<Vault> vault_;
};

using ContractBackends = testing::Types<mock_vault::Server, RealVault>;

// The status and body, with the request id as ID and each time as TIME.
inline std::string Transcript(const HttpReply& reply) {
  static const std::regex kId(R"("request_id":"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")");
  static const std::regex kTime(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{0,8}[1-9])?Z)");
  const std::string body = std::regex_replace(reply.body, kId, R"("request_id":"ID")");
  return std::to_string(reply.status) + " " + std::regex_replace(body, kTime, "TIME");
}

}  // namespace test_support
