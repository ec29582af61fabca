#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <stdexcept>
#include <string>
#include <thread>

#include "base/file.h"

namespace env_vault {

// For answers that an HTTP library would not give. It sends each client `reply`, whatever was
// asked, and then `for_ever` until the client leaves.
class CannedServer {
 public:
  explicit CannedServer(std::string reply, std::string for_ever = "")
      : reply_(std::move(reply)), for_ever_(std::move(for_ever)) {
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof(address_);
    if (bind(socket_.get(), address, size) != 0 || listen(socket_.get(), SOMAXCONN) != 0 ||
        getsockname(socket_.get(), address, &size) != 0) {
      throw std::runtime_error("cannot listen on 127.0.0.1");
    }
    thread_ = std::thread([this] { Serve(); });
  }
  ~CannedServer() {
    shutdown(socket_.get(), SHUT_RDWR);
    thread_.join();
  }

  std::string authority() const { return "127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  void Serve() const {
    while (true) {
      const FileDescriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client.valid()) return;
      char request[4096];
      const auto hear = [&] { return read(client.get(), request, sizeof(request)) > 0; };
      const auto say = [&](const std::string& text) {
        return send(client.get(), text.data(), text.size(), MSG_NOSIGNAL) > 0;
      };
      for (bool open = hear() && say(reply_); open;) open = say(for_ever_);
      // Closing with unread bytes would reset the connection.
      shutdown(client.get(), SHUT_WR);
      while (hear()) {
      }
    }
  }

  const std::string reply_;
  const std::string for_ever_;
  const FileDescriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::thread thread_;
};

}  // namespace env_vault
