#include "support/canned_server.h"

#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

namespace test_support {

CannedServer::CannedServer(std::function<std::string(size_t)> reply, std::string for_ever)
    : reply_(std::move(reply)), for_ever_(std::move(for_ever)) {
  if (listen(port_.descriptor(), SOMAXCONN) != 0) throw std::runtime_error("cannot listen");
  thread_ = std::thread([this] { Serve(); });
}

CannedServer::~CannedServer() {
  shutdown(port_.descriptor(), SHUT_RDWR);
  thread_.join();
}

void CannedServer::Serve() const {
  for (size_t earlier_clients = 0;; ++earlier_clients) {
    const int client = accept4(port_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) return;
    char request[4096];
    const auto hear = [&] { return read(client, request, sizeof(request)) > 0; };
    const auto say = [&](const std::string& text) {
      return send(client, text.data(), text.size(), MSG_NOSIGNAL) > 0;
    };
    for (bool open = hear() && say(reply_(earlier_clients)); open;) open = say(for_ever_);
    // Closing with unread bytes would reset the connection.
    shutdown(client, SHUT_WR);
    while (hear()) {
    }
    close(client);
  }
}

}  // namespace test_support
