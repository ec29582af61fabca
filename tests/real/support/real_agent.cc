#include "real/support/real_agent.h"

#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "real/support/http_client.h"
#include "real/support/peers.h"
#include "real/support/real_logins.h"

namespace test_support {

using mock_vault::JsonString;

constexpr char kTcpPrefix[] = "http://127.0.0.1:";

RealAgent::RealAgent(const RealVault& vault, const AgentOptions& options)
    : sink_(options.sink.empty() ? folder_.Path("sink") : options.sink) {
  const std::string config = AutoAuthConfig(vault, options.wrap_sink) + ListenerConfig(options);
  process_ = std::make_unique<Process>(
      std::vector<std::string>{PeerPath(kVaultPeer), options.command,
                               "-config=" + folder_.Write("config.hcl", config)},
      Env{{"VAULT_ADDR", vault.address()}, {"VAULT_CACERT", vault.ca_file()}});
  const bool settled = WaitUntil([&] { return !process_->Running() || IsReady(options); });
  if (!settled || !process_->Running()) {
    throw std::runtime_error("vault " + options.command + " did not start:\n" + process_->Out() +
                             process_->Err());
  }
}

bool RealAgent::IsReady(const AgentOptions& options) const {
  if (!std::filesystem::exists(sink_)) return false;
  if (options.use_auto_auth_token.empty()) return true;
  if (process_->Out().find(kTcpPrefix) == std::string::npos) return false;
  // The listeners may get the token later than the sink does.
  return SendHttp({.url = tcp_address() + "/v1/auth/token/lookup-self",
                   .headers = {"X-Vault-Request: true"}})
             .status == 200;
}

// The kernel chose the port, and the process has printed it.
std::string RealAgent::tcp_address() const {
  const std::string out = process_->Out();
  std::string address;
  std::istringstream(out.substr(out.find(kTcpPrefix))) >> address;
  return address;
}

std::string RealAgent::AutoAuthConfig(const RealVault& vault, bool wrap_sink) const {
  const mock_vault::Role role{.method = "approle",
                              .name = "agent-" + mock_vault::RandomHex(8),
                              .credential = mock_vault::RandomHex(32),
                              .readable = {"secret/data/nccl"}};
  AddAppRole(vault, role);
  std::ostringstream hcl;
  hcl << "auto_auth {\n  method \"approle\" {\n    config = {\n"
      << "      role_id_file_path = " << JsonString(folder_.Write("role-id", role.name)) << "\n"
      << "      secret_id_file_path = " << JsonString(folder_.Write("secret-id", role.credential))
      << "\n    }\n  }\n  sink \"file\" {\n"
      << (wrap_sink ? "    wrap_ttl = \"10m\"\n" : "")
      << "    config = { path = " << JsonString(sink_) << " }\n  }\n}\n";
  return hcl.str();
}

std::string RealAgent::ListenerConfig(const AgentOptions& options) const {
  if (options.use_auto_auth_token.empty()) return "";
  std::ostringstream hcl;
  hcl << "api_proxy { use_auto_auth_token = " << JsonString(options.use_auto_auth_token) << " }\n"
      << (options.cache ? "cache {}\n" : "");
  for (const auto& [type, address] : Env{{"tcp", "127.0.0.1:0"}, {"unix", SocketPath()}}) {
    hcl << "listener " << JsonString(type) << " {\n  address = " << JsonString(address)
        << "\n  tls_disable = true\n  require_request_header = true\n}\n";
  }
  return hcl.str();
}

}  // namespace test_support
