#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mock-vault/faults.h"
#include "mock-vault/messages.h"

namespace mock_vault {

// HTTP on 127.0.0.1. It listens once constructed; destruction ends every reply in progress.
class Listener {
 public:
  // Says what to send, and how. With kPass, the body is sent as Vault would send it.
  using Handler = std::function<Fault(const Request&)>;

  // `identity_file` holds a certificate and its key, or is empty for plain HTTP. Port 0 is any.
  Listener(int port, const std::string& identity_file, Handler handler);
  ~Listener();

  int port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mock_vault
