#include "real/support/loopback_proxy.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <sstream>
#include <stdexcept>

namespace test_support {
namespace {

constexpr int kStopCheckMilliseconds = 20;
constexpr std::string_view kReversePrefix = "/to/";

bool SendWhole(int socket, const std::string& bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

// Empty at the end of the stream.
std::string ReceiveSome(int socket) {
  std::array<char, 16384> buffer{};
  const ssize_t size = recv(socket, buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? static_cast<size_t>(size) : 0};
}

bool DialLoopback(int socket, int port) {
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void RelayUntilClosed(int client, int server) {
  std::array<pollfd, 2> ends = {
      {{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}}};
  while (poll(ends.data(), ends.size(), -1) > 0) {
    const bool from_client = ends[0].revents != 0;
    const std::string bytes = ReceiveSome(from_client ? client : server);
    if (bytes.empty() || !SendWhole(from_client ? server : client, bytes)) return;
  }
}

}  // namespace

LoopbackProxy::LoopbackProxy(std::set<int> ports) : allowed_ports_(std::move(ports)) {
  if (listen(port_.descriptor(), SOMAXCONN) != 0) throw std::runtime_error("cannot listen");
  acceptor_ = std::thread([this] { Accept(); });
}

LoopbackProxy::~LoopbackProxy() {
  stopping_ = true;
  acceptor_.join();
}

// Each connection's thread ends with the process that made the connection.
void LoopbackProxy::Accept() {
  std::vector<std::thread> connections;
  pollfd listener{.fd = port_.descriptor(), .events = POLLIN};
  while (!stopping_) {
    if (poll(&listener, 1, kStopCheckMilliseconds) <= 0) continue;
    const int client = accept4(listener.fd, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) continue;
    connections.emplace_back([this, client] {
      Serve(client);
      close(client);
    });
  }
  for (std::thread& connection : connections) connection.join();
}

void LoopbackProxy::Serve(int client) {
  std::string head;
  while (head.find("\r\n\r\n") == std::string::npos) {
    const std::string bytes = ReceiveSome(client);
    if (bytes.empty()) return;
    head += bytes;
  }
  std::string method;
  std::string target;
  std::istringstream(head) >> method >> target;
  const size_t port_at = target.starts_with(kReversePrefix)
                             ? kReversePrefix.size()
                             : target.find(':', target.starts_with("http://") ? 7 : 0) + 1;
  int port = 0;
  std::string path;
  std::istringstream(target.substr(port_at)) >> port >> path;

  const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (allowed_ports_.contains(port) && DialLoopback(server, port)) {
    ++count_;
    // Only a connection's first request is rewritten, so it must be the only one.
    const bool opened =
        method == "CONNECT"
            ? SendWhole(client, "HTTP/1.1 200 OK\r\n\r\n")
            : SendWhole(server, method + " " + path + " HTTP/1.1\r\nConnection: close" +
                                    head.substr(head.find("\r\n")));
    if (opened) RelayUntilClosed(client, server);
  } else {
    SendWhole(client, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n");
  }
  close(server);
}

}  // namespace test_support
