#pragma once

#include <atomic>
#include <set>
#include <thread>
#include <vector>

#include "support/reserved_port.h"

namespace test_support {

// An HTTP proxy. Whatever host a request names, it dials 127.0.0.1, and only at `ports`.
//
//   CONNECT HOST:PORT           a tunnel
//   GET http://HOST:PORT/PATH   a forward proxy
//   GET /to/PORT/PATH           a reverse proxy, behind a path prefix
class LoopbackProxy {
 public:
  explicit LoopbackProxy(std::set<int> ports);
  ~LoopbackProxy();

  const ReservedPort& port() const { return port_; }

  // How many connections it has passed on since the last call.
  int TakeCount() { return count_.exchange(0); }

 private:
  void Accept();
  void Serve(int client);

  const std::set<int> allowed_ports_;
  ReservedPort port_;
  std::atomic<int> count_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread acceptor_;
};

}  // namespace test_support
