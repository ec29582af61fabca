#include "mock-vault/listener.h"

#include <fcntl.h>
#include <httplib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace mock_vault {
namespace {

constexpr char kLoopback[] = "127.0.0.1";
constexpr size_t kLargestUnchunkedBody = 2048;
constexpr size_t kEndlessChunkSize = 16384;
constexpr std::chrono::milliseconds kDripInterval(50);

// Hung replies would use up a pool of any fixed size.
class ThreadPerConnection : public httplib::TaskQueue {
 public:
  // void in older releases of cpp-httplib, bool in newer ones.
  using Accepted = decltype(std::declval<httplib::TaskQueue&>().enqueue(nullptr));

  Accepted enqueue(std::function<void()> serve) override {
    threads_.remove_if([](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    threads_.push_back(std::async(std::launch::async, std::move(serve)));
    return static_cast<Accepted>(true);
  }
  void shutdown() override { threads_.clear(); }

 private:
  std::list<std::future<void>> threads_;
};

// Newer releases of cpp-httplib have several TLS libraries, and hide their types.
template <typename Server>
SSL_CTX* ContextOf(const Server& server) {
  if constexpr (requires { server.tls_context(); }) {
    return static_cast<SSL_CTX*>(server.tls_context());
  } else {
    return server.ssl_context();
  }
}

// Like Vault, it asks every client for a certificate, and unless one is required leaves an
// untrusted one for the login to refuse.
std::unique_ptr<httplib::Server> MakeServer(const Endpoint& endpoint) {
  if (endpoint.identity_file.empty()) return std::make_unique<httplib::Server>();
  const char* identity = endpoint.identity_file.c_str();
  // Given a CA, cpp-httplib requires a certificate from it.
  auto server =
      std::make_unique<httplib::SSLServer>(identity, identity, endpoint.client_ca_file.c_str());
  if (!server->is_valid()) throw std::runtime_error("cannot set up TLS");
  SSL_CTX* context = ContextOf(*server);
  if (!endpoint.require_client_certificate) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  }
  // Without one, OpenSSL aborts a handshake that resumes a session.
  constexpr unsigned char kSessionContext[] = "mock-vault";
  SSL_CTX_set_session_id_context(context, kSessionContext, sizeof kSessionContext);
  return server;
}

std::optional<ClientCertificate> PresentedCertificate(const SSL* connection) {
  const X509* certificate = connection ? SSL_get0_peer_certificate(connection) : nullptr;
  if (certificate == nullptr) return std::nullopt;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  std::string name;
  if (const int place = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); place >= 0) {
    const ASN1_STRING* text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, place));
    name.assign(reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
                ASN1_STRING_length(text));
  }
  return ClientCertificate{name, SSL_get_verify_result(connection) == X509_V_OK};
}

Request FromHttplib(const httplib::Request& in) {
  const void* tls = in.ssl;
  Request request{in.method, in.target, in.body, {}, in.remote_port};
  request.client_certificate = PresentedCertificate(static_cast<const SSL*>(tls));
  for (const auto& [name, value] : in.headers) {
    if (name.starts_with("REMOTE_") || name.starts_with("LOCAL_")) continue;  // cpp-httplib's own.
    std::string lower = name;
    for (char& c : lower) c = static_cast<char>(tolower(static_cast<unsigned char>(c)));
    request.headers.emplace(lower, value);
  }
  return request;
}

}  // namespace

class Listener::Impl {
 public:
  Impl(const Endpoint& endpoint, Handler handler)
      : handler_(std::move(handler)),
        unix_socket_(endpoint.unix_socket),
        http_(MakeServer(endpoint)) {
    Configure();
    // cpp-httplib's own backlog is 5.
    if (!Bind(endpoint.port) || listen(socket_, SOMAXCONN) != 0) {
      const std::string tcp = "127.0.0.1:" + std::to_string(endpoint.port);
      throw std::runtime_error("cannot listen on " + (unix_socket_.empty() ? tcp : unix_socket_));
    }
    acceptor_ = std::thread([this] { http_->listen_after_bind(); });
  }

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    stop_.notify_all();
    // A shutdown fails accept(), whenever that is called. An early stop() would be lost.
    shutdown(socket_, SHUT_RDWR);
    acceptor_.join();
    if (!unix_socket_.empty()) unlink(unix_socket_.c_str());
  }

  int port() const { return port_; }

 private:
  bool Bind(int port) {
    if (!unix_socket_.empty()) return BindUnixSocket();
    port_ = port == 0 ? http_->bind_to_any_port(kLoopback) : port;
    return port == 0 ? port_ > 0 : http_->bind_to_port(kLoopback, port);
  }

  // cpp-httplib 0.10 knows only TCP, but accepts from any socket that takes the place of its own.
  bool BindUnixSocket() {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (unix_socket_.size() >= sizeof address.sun_path) return false;
    unix_socket_.copy(address.sun_path, unix_socket_.size());
    const int local = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool bound = bind(local, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
                       http_->bind_to_any_port(kLoopback) > 0 &&
                       dup3(local, socket_, O_CLOEXEC) >= 0;
    close(local);
    return bound;
  }

  void Configure() {
    http_->new_task_queue = [] { return new ThreadPerConnection; };
    http_->set_tcp_nodelay(true).set_keep_alive_max_count(1000);
    // Replaces the default, SO_REUSEPORT, under which two servers could share a port.
    http_->set_socket_options([this](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      socket_ = socket;
    });
    // Newer releases would end the connection after an error, and Vault does not.
    http_->set_post_routing_handler([](const auto& /*request*/, auto& response) {
      if (response.status >= 400) response.headers.erase("Connection");
    });
    const std::string any_path = R"([\s\S]*)";
    const httplib::Server::Handler serve = [this](const auto& request, auto& response) {
      Send(handler_(FromHttplib(request)), response);
    };
    http_->Get(any_path, serve).Post(any_path, serve).Put(any_path, serve).Delete(any_path, serve);
  }

  // False if the server is stopping.
  bool Pause(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return !stop_.wait_for(lock, time, [this] { return stopping_; });
  }

  void Send(const Fault& plan, httplib::Response& response) {
    if (!Pause(plan.kind == Fault::kHang ? std::chrono::hours(24) : plan.delay)) {
      response.status = 503;
      response.set_content_provider(1, "text/plain", [](size_t, size_t, auto&) { return false; });
      return;
    }
    response.status = plan.status;
    SetBody(plan, response);
    for (const auto& [name, value] : plan.headers) {
      response.headers.erase(name);
      // NOLINTNEXTLINE(readability-redundant-string-cstr): cpp-httplib 0.10 takes no string.
      response.set_header(name.c_str(), value);
    }
  }

  // A provider that returns false closes the connection.
  void SetBody(const Fault& plan, httplib::Response& response) {
    const char* type = "application/json";
    if (plan.kind == Fault::kCutOff) {
      response.set_content_provider(plan.body.size(), type, [plan](size_t, size_t, auto& sink) {
        sink.write(plan.body.data(), std::min(plan.sent_bytes, plan.body.size()));
        return false;
      });
    } else if (plan.kind == Fault::kEndless || plan.kind == Fault::kDrip) {
      response.set_chunked_content_provider(type, [this, plan](size_t offset, auto& sink) {
        const bool drip = plan.kind == Fault::kDrip;
        const size_t size = drip ? 1 : kEndlessChunkSize;
        std::string chunk = plan.body.substr(std::min(offset, plan.body.size()), size);
        chunk.resize(size, ' ');
        return Pause(drip ? kDripInterval : std::chrono::milliseconds(0)) &&
               sink.write(chunk.data(), size);
      });
    } else if (plan.kind == Fault::kPass && plan.body.size() > kLargestUnchunkedBody) {
      response.set_chunked_content_provider(type, [body = plan.body](size_t, auto& sink) {
        if (!sink.write(body.data(), body.size())) return false;
        sink.done();
        return true;
      });
    } else {
      response.set_content(plan.body, type);
    }
  }

  const Handler handler_;
  const std::string unix_socket_;
  int port_ = 0;
  int socket_ = -1;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::unique_ptr<httplib::Server> http_;
  std::thread acceptor_;
};

Listener::Listener(const Endpoint& endpoint, Handler handler)
    : impl_(std::make_unique<Impl>(endpoint, std::move(handler))) {}

Listener::~Listener() = default;

int Listener::port() const { return impl_->port(); }

}  // namespace mock_vault
