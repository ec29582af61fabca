#pragma once

#include <functional>
#include <string>
#include <thread>

#include "support/reserved_port.h"

namespace test_support {

// A server with answers that an HTTP library would not give. It sends each client a reply, whatever
// was asked, and then `for_ever` until the client leaves.
class CannedServer {
 public:
  explicit CannedServer(std::function<std::string(size_t earlier_clients)> reply,
                        std::string for_ever = "");
  explicit CannedServer(const std::string& reply, std::string for_ever = "")
      : CannedServer([reply](size_t) { return reply; }, std::move(for_ever)) {}
  ~CannedServer();

  std::string authority() const { return port_.HostAndPort(); }

 private:
  void Serve() const;

  const std::function<std::string(size_t)> reply_;
  const std::string for_ever_;
  const ReservedPort port_;
  std::thread thread_;
};

}  // namespace test_support
