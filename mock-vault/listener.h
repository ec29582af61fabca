#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mock-vault/faults.h"
#include "mock-vault/messages.h"

namespace mock_vault {

struct Endpoint {
  int port = 0;               // On 127.0.0.1. 0 is any.
  std::string unix_socket;    // Replaces the port.
  std::string identity_file;  // A certificate and its key, or empty for plain HTTP.
  std::string client_ca_file;
  bool require_client_certificate = false;
};

// An HTTP server. It listens once constructed; destruction ends every reply in progress.
class Listener {
 public:
  // Says what to send, and how. With kPass, the body is sent as Vault would send it.
  using Handler = std::function<Fault(const Request&)>;

  Listener(const Endpoint& endpoint, Handler handler);
  ~Listener();

  int port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mock_vault
