// Runs rows of settings through `vault kv get` and through the plugin, against one real Vault.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "mock-vault/server.h"
#include "nccl/types.h"
#include "real/support/loopback_proxy.h"
#include "real/support/peers.h"
#include "real/support/vault_node.h"
#include "support/plugin_run.h"

namespace test_support {

class VaultCompatibility : public testing::Test {
 protected:
  static constexpr char kUnset[] = "(unset)";
  // Not loopback to either client, yet Linux delivers it to 127.0.0.1, with no DNS.
  static constexpr char kOtherHost[] = "0.0.0.0";
  // The only name in the certificate at named_port_.
  static constexpr char kServerName[] = "vault.localhost";

  enum Succeeds { kBoth, kNeither, kOnlyVault, kOnlyPlugin };

  struct Row {
    Succeeds succeeds;
    Env env;                 // Laid over a working address, CA and token.
    std::string difference;  // Its name in docs/vault-compatibility.md.
    std::string path = "secret/nccl";
    std::string mount;
    std::string version;
    bool proxied = false;  // Whether a success comes through proxy_.
    int redirects = 0;     // How often redirector_ points at itself and then at `redirect_to`.
    int redirect_status = 307;
    std::string redirect_to;
    std::string cause;  // The plugin must fail at once, and say this.
  };

  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    vault_.Start(
        "storage \"inmem\" {}\n" + vault_.TlsListener(named_port_, {kServerName}) +
        vault_.TlsListener(mutual_port_, {"127.0.0.1"},
                           "tls_require_and_verify_client_cert = true\ntls_client_ca_file = \"" +
                               vault_.ca_file() + "\"\n") +
        "listener \"tcp\" {\ntls_disable = true\naddress = \"" + plain_port_.HostAndPort() +
        "\"\n}\nlistener \"unix\" {\naddress = \"" + SocketPath() + "\"\n}\n" + MoreListeners());
    vault_.Initialize();
    Put("secret/data/nccl");
    token_ = vault_.CreateReader("*");
  }

  virtual std::string MoreListeners() { return ""; }

  std::string SocketPath() const { return vault_.folder().Path("vault.sock"); }

  // No two writes hold the same data.
  void Put(const std::string& api_path, bool versioned = true) {
    const std::string json = mock_vault::JsonObject(
        {{"NCCL_ALGO", mock_vault::RandomHex(8)}, {"EMPTY", ""}, {"ODD", " <a&b> \"é\"\\\t\n"}});
    vault_.Api("POST", api_path, versioned ? R"({"data":)" + json + "}" : json);
  }

  void Compare(const std::vector<Row>& rows) {
    const std::string docs = ReadWholeFile(SOURCE_DIR "/docs/vault-compatibility.md");
    for (const Row& row : rows) {
      SCOPED_TRACE("path " + row.path + ", mount " + row.mount + ", version " + row.version +
                   ", redirects " + std::to_string(row.redirects) + ", " +
                   testing::PrintToString(row.env));
      if (row.succeeds == kOnlyVault || row.succeeds == kOnlyPlugin) {
        EXPECT_NE(docs.find("\n| " + row.difference + " |"), std::string::npos)
            << "the docs do not list the difference '" << row.difference << "'";
      }
      CompareRow(row);
    }
  }

  mock_vault::CertificateAuthority ca_;
  TempDir files_;
  ReservedPort named_port_;
  ReservedPort mutual_port_;  // Requires a client certificate.
  ReservedPort plain_port_;
  ReservedPort dead_port_;
  VaultNode vault_{ca_};
  mock_vault::Server redirector_;
  LoopbackProxy proxy_{{vault_.port().number(), named_port_.number(), plain_port_.number()}};
  std::string token_;

 private:
  void CompareRow(const Row& row) {
    Env env = With({{"VAULT_ADDR", vault_.address()},
                    {"VAULT_CACERT", vault_.ca_file()},
                    {"VAULT_TOKEN", token_},
                    {"VAULT_MAX_RETRIES", "0"}},
                   row.env);
    std::erase_if(env, [](const auto& variable) { return variable.second == kUnset; });
    // With no address, the vault command would dial its default port, which is not this test's.
    ASSERT_TRUE(std::ranges::any_of(std::array{"VAULT_ADDR", "VAULT_AGENT_ADDR"}, [&](auto name) {
      return env.contains(name) && !env.at(name).empty();
    }));

    const std::optional<Env> data = ReadWithVault(row, env);
    const std::optional<Env> loaded = ReadWithPlugin(row, env, data.value_or(Env{}));
    if (data && loaded) {
      EXPECT_EQ(*loaded, *data);
    }
  }

  std::optional<Env> ReadWithVault(const Row& row, const Env& env) {
    std::vector<std::string> command = {PeerPath(kVaultPeer), "kv", "get", "-format=json"};
    if (!row.mount.empty()) command.push_back("-mount=" + row.mount);
    if (!row.version.empty()) command.push_back("-version=" + row.version);
    command.push_back(row.path);
    Prepare(row, {"sys/internal/ui/mounts/secret/nccl", "secret/data/nccl"});
    const Finished run = RunProcess(command, env);
    const FlatJson reply = run.status == 0 ? FlattenJson(run.out) : FlatJson{};
    // It also exits with 0 when Vault sent only a warning, or a wrapping token.
    const bool succeeded = std::ranges::any_of(
        reply, [](const auto& field) { return field.first.starts_with("data."); });
    EXPECT_EQ(succeeded, row.succeeds == kBoth || row.succeeds == kOnlyVault)
        << "vault: " << run.err;
    if (!succeeded) return std::nullopt;
    ExpectRoute(row, "vault");

    const std::string prefix = reply.contains("data.metadata.version") ? "data.data." : "data.";
    Env data;
    for (const auto& [name, value] : reply) {
      if (name.starts_with(prefix)) data[name.substr(prefix.size())] = value;
    }
    return data;
  }

  std::optional<Env> ReadWithPlugin(const Row& row, const Env& env, const Env& expected) {
    const std::string pin = row.version.empty() ? "" : "@" + row.version;
    std::vector<std::string> names = {"NCCL_ALGO"};
    for (const auto& [name, value] : expected) names.push_back(name);
    Prepare(row, {"secret/data/nccl"});
    const PluginRun run = RunPlugin(With({{"NCCL_ENV_VAULT_PATH", row.path + pin},
                                          {"NCCL_ENV_VAULT_MOUNT", row.mount},
                                          {"NCCL_ENV_VAULT_REQUIRED", "1"},
                                          {"NCCL_DEBUG", "INFO"}},
                                         env),
                                    names);
    const bool succeeded = run.init == ncclSuccess;
    EXPECT_EQ(succeeded, row.succeeds == kBoth || row.succeeds == kOnlyPlugin) << "plugin: " << run;
    EXPECT_THAT(run.log, testing::Not(testing::HasSubstr(token_)));
    if (!row.cause.empty()) {
      EXPECT_EQ(run.init, ncclInvalidUsage) << run;
      EXPECT_THAT(run.log, testing::HasSubstr(row.cause));
    }
    if (!succeeded) return std::nullopt;
    ExpectRoute(row, "plugin");
    // The count shows that it holds no entry besides those that were asked for.
    if (row.succeeds == kBoth) {
      EXPECT_THAT(run.log, testing::HasSubstr("loaded " + std::to_string(expected.size()) + " "));
    } else {
      EXPECT_TRUE(run.values.contains("NCCL_ALGO"));
    }
    return run.values;
  }

  // A fault's Location is fixed, so each request that the client will make needs its own.
  void Prepare(const Row& row, const std::vector<std::string>& api_paths) {
    proxy_.TakeCount();
    redirector_.ClearFaults();
    redirector_.ClearRequests();
    const std::string last = row.redirect_to.empty() ? vault_.address() : row.redirect_to;
    for (const std::string& path : api_paths) {
      for (int hop = 1; hop <= row.redirects; ++hop) {
        std::string location = hop == row.redirects ? last : redirector_.address();
        redirector_.AddFault({.status = row.redirect_status,
                              .headers = {{"Location", location.append("/v1/").append(path)}}});
      }
    }
  }

  void ExpectRoute(const Row& row, const char* client) {
    EXPECT_EQ(proxy_.TakeCount() > 0, row.proxied) << client << " and the proxy";
    // The community edition ignores the namespace, so only the redirector can see it.
    if (row.redirects == 0 || !row.env.contains("VAULT_NAMESPACE")) return;
    const std::string& name = row.env.at("VAULT_NAMESPACE");
    EXPECT_THAT(redirector_.requests().at(0).headers["x-vault-namespace"],
                testing::AnyOf(name, name + "/"))
        << client;
  }
};

}  // namespace test_support
