#include "real/support/vault_node.h"

#include <stdexcept>

#include "mock-vault/messages.h"
#include "real/support/peers.h"

namespace test_support {
namespace {

std::string HclLine(const std::string& name, const std::string& value) {
  return name + " = " + mock_vault::JsonString(value) + "\n";
}

}  // namespace

VaultNode::VaultNode(const mock_vault::CertificateAuthority& ca) : ca_(ca) {
  folder_.Write("ca.pem", ca.pem());
}

std::string VaultNode::TlsListener(const ReservedPort& port, const std::vector<std::string>& names,
                                   const std::string& more) const {
  const mock_vault::KeyPair pair = ca_.Issue("vault", names);
  const std::string stem = std::to_string(port.number());
  return "listener \"tcp\" {\n" + HclLine("address", port.HostAndPort()) +
         HclLine("tls_cert_file", folder_.Write(stem + ".pem", pair.certificate_pem)) +
         HclLine("tls_key_file", folder_.Write(stem + ".key", pair.key_pem)) + more + "}\n";
}

void VaultNode::Start(const std::string& config) {
  const std::string file = folder_.Write(
      "vault.hcl", "disable_mlock = true\n" + HclLine("api_addr", address()) +
                       HclLine("cluster_addr", cluster_port_.Url("https")) +
                       TlsListener(port_, {"127.0.0.1", "localhost", "0.0.0.0"},
                                   HclLine("cluster_address", cluster_port_.HostAndPort())) +
                       config);
  process_ = std::make_unique<Process>(
      std::vector<std::string>{PeerPath(kVaultPeer), "server", "-config=" + file});
}

void VaultNode::AwaitListening() {
  const bool settled = WaitUntil([this] {
    return !process_->Running() || process_->Out().find("server started") != std::string::npos;
  });
  if (!settled || !process_->Running()) {
    throw std::runtime_error("Vault did not start:\n" + process_->Out() + process_->Err());
  }
}

VaultNode::Keys VaultNode::Initialize() {
  AwaitListening();
  const FlatJson reply = Api("PUT", "sys/init", R"({"secret_shares":1,"secret_threshold":1})");
  Keys keys{.unseal = reply.at("keys.0"), .root_token = reply.at("root_token")};
  Unseal(keys);
  AwaitOk("sys/health");
  MountVersioned("secret");
  return keys;
}

void VaultNode::Unseal(const Keys& keys) {
  Api("PUT", "sys/unseal", mock_vault::JsonObject({{"key", keys.unseal}}));
  root_token_ = keys.root_token;
}

HttpReply VaultNode::Send(const std::string& method, const std::string& path,
                          const std::string& json) const {
  return SendHttp({.method = method,
                   .url = address() + "/v1/" + EncodeUrlPath(path),
                   .headers = {"X-Vault-Token: " + root_token_},
                   .body = json,
                   .ca_file = ca_file()});
}

FlatJson VaultNode::Api(const std::string& method, const std::string& path,
                        const std::string& json) const {
  const HttpReply reply = Send(method, path, json);
  if (!reply.error.empty() || reply.status / 100 != 2) {
    throw std::runtime_error(method + " " + path + " gave " + std::to_string(reply.status) + ": " +
                             reply.error + reply.body);
  }
  return reply.body.empty() ? FlatJson{} : FlattenJson(reply.body);
}

void VaultNode::MountVersioned(const std::string& mount) const {
  Api("POST", "sys/mounts/" + mount, R"({"type":"kv-v2"})");
  AwaitOk(mount + "/config");
}

std::string VaultNode::CreateReader(const std::string& api_paths) const {
  const std::string policy = "read-" + mock_vault::RandomHex(8);
  const std::string hcl = "path \"" + api_paths + R"(" { capabilities = ["read"] })";
  Api("PUT", "sys/policies/acl/" + policy, mock_vault::JsonObject({{"policy", hcl}}));
  return Api("POST", "auth/token/create",
             R"({"no_default_policy":true,"policies":[")" + policy + R"("]})")
      .at("auth.client_token");
}

void VaultNode::AwaitOk(const std::string& path) const {
  if (!WaitUntil([&] { return Send("GET", path).status == 200; })) {
    throw std::runtime_error("Vault's " + path + " did not become ready:\n" + process_->Err());
  }
}

}  // namespace test_support
