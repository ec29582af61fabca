#pragma once

#include <chrono>
#include <string>

#include "mock-vault/listener.h"

namespace test_support {

struct FrontOptions {
  std::string required_header;  // In lower case. Without the value "let me in", the proxy refuses.
  // The time for which Vault's reply to a login is held back.
  std::chrono::milliseconds login_delay{0};
  // The community edition has no namespaces. With this, the proxy names each mount from the root
  // namespace, as Vault Enterprise does: with the request's X-Vault-Namespace before it.
  bool names_namespaces = false;
};

// A reverse proxy on plain HTTP, in front of a real Vault.
class FrontProxy {
 public:
  FrontProxy(const std::string& vault_address, const std::string& ca_file,
             const FrontOptions& options);

  std::string address() const { return "http://127.0.0.1:" + std::to_string(listener_.port()); }

 private:
  mock_vault::Listener listener_;
};

}  // namespace test_support
