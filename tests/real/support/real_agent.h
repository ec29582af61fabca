#pragma once

#include <memory>
#include <string>

#include "real/support/real_vault.h"
#include "support/process.h"
#include "support/temp_dir.h"

namespace test_support {

struct AgentOptions {
  std::string command = "agent";  // Or "proxy".
  std::string sink;               // The file for its token. Empty is one of its own.
  bool wrap_sink = false;
  std::string use_auto_auth_token;  // "true" or "force". Empty opens no listener.
  bool cache = false;
};

// Real Vault Agent or Vault Proxy. It logs in by an AppRole of its own, which may read
// secret/data/nccl, and has written its sink once constructed. Both its listeners require the
// X-Vault-Request header.
class RealAgent {
 public:
  RealAgent(const RealVault& vault, const AgentOptions& options);

  const std::string& sink() const { return sink_; }
  std::string tcp_address() const;
  std::string unix_address() const { return "unix://" + SocketPath(); }

 private:
  bool IsReady(const AgentOptions& options) const;
  std::string SocketPath() const { return folder_.Path("api.sock"); }
  std::string AutoAuthConfig(const RealVault& vault, bool wrap_sink) const;
  std::string ListenerConfig(const AgentOptions& options) const;

  const TempDir folder_;
  const std::string sink_;
  std::unique_ptr<Process> process_;
};

}  // namespace test_support
