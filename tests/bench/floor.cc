#include "bench/floor.h"

#include <openssl/ssl.h>

#include <chrono>
#include <memory>
#include <stdexcept>

namespace bench {
namespace {

void RequireTls(bool done, const std::string& step) {
  if (!done) throw std::runtime_error("the floor's client cannot " + step);
}

// Vault sends a reply as short as the benchmark's with a Content-Length.
bool IsWholeReply(const std::string& reply) {
  constexpr std::string_view kLength = "Content-Length: ";
  const size_t head = reply.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const size_t length = reply.find(kLength);
  RequireTls(length < head, "read a reply without a length");
  return reply.size() >= head + 4 + std::stoul(reply.substr(length + kLength.size()));
}

class TlsClient {
 public:
  TlsClient(const test_support::RealVault& vault, const std::string& token)
      : host_("127.0.0.1:" + std::to_string(vault.port())),
        request_("GET /v1/secret/data/nccl HTTP/1.1\r\nHost: " + host_ +
                 "\r\nX-Vault-Token: " + token + "\r\n\r\n") {
    SSL_CTX* context = context_.get();
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    // The cheapest key exchange, whatever this machine's openssl.cnf prefers.
    RequireTls(SSL_CTX_set1_groups_list(context, "X25519") == 1, "choose X25519");
    RequireTls(SSL_CTX_load_verify_file(context, vault.ca_file().c_str()) == 1 &&
                   X509_VERIFY_PARAM_set1_ip_asc(SSL_CTX_get0_param(context), "127.0.0.1") == 1,
               "set up verification");
  }

  // OpenSSL resumes only a session that it is handed, and it is handed none.
  void Connect() {
    connection_.reset(BIO_new_ssl_connect(context_.get()));
    BIO_set_conn_hostname(connection_.get(), host_.c_str());
    BIO_set_conn_mode(connection_.get(), BIO_SOCK_NODELAY);
    RequireTls(BIO_do_handshake(connection_.get()) == 1, "connect");
  }

  void Close() { connection_.reset(); }

  std::string Get() {
    RequireTls(BIO_puts(connection_.get(), request_.c_str()) == std::ssize(request_), "send");
    std::string reply;
    while (!IsWholeReply(reply)) {
      char buffer[4096];
      size_t size = 0;
      RequireTls(BIO_read_ex(connection_.get(), buffer, sizeof buffer, &size) == 1, "receive");
      reply.append(buffer, size);
    }
    return reply;
  }

 private:
  std::string host_;
  std::string request_;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context_{SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free};
  std::unique_ptr<BIO, decltype(&BIO_free_all)> connection_{nullptr, BIO_free_all};
};

Contender FloorContender(const std::string& name, const std::shared_ptr<TlsClient>& client,
                         const Env& entries, bool reconnect) {
  if (!reconnect) client->Connect();
  return {name, [=, json = ToJson(entries)] {
            const auto start = std::chrono::steady_clock::now();
            if (reconnect) client->Connect();
            const std::string reply = client->Get();
            const std::chrono::duration<double, std::milli> took =
                std::chrono::steady_clock::now() - start;
            if (reconnect) client->Close();
            RequireRightValues(reply.find(json) != std::string::npos, name);
            return Sample{.total_ms = took.count()};
          }};
}

}  // namespace

Contender HandshakeAndRequest(const test_support::RealVault& vault, const std::string& token,
                              const Env& entries) {
  return FloorContender("floor: handshake and request", std::make_shared<TlsClient>(vault, token),
                        entries, /*reconnect=*/true);
}

Contender RequestAlone(const test_support::RealVault& vault, const std::string& token,
                       const Env& entries) {
  return FloorContender("request on an open connection", std::make_shared<TlsClient>(vault, token),
                        entries, /*reconnect=*/false);
}

}  // namespace bench
