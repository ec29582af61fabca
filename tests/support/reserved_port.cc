#include "support/reserved_port.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <stdexcept>

namespace test_support {

ReservedPort::ReservedPort() : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  if (bind(descriptor_, generic, size) != 0 || getsockname(descriptor_, generic, &size) != 0 ||
      setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    close(descriptor_);
    throw std::runtime_error("cannot reserve a loopback port");
  }
  number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { close(descriptor_); }

}  // namespace test_support
