#include "mock-vault/listener.h"

#include <httplib.h>
#include <sys/socket.h>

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

Request FromHttplib(const httplib::Request& in) {
  Request request{in.method, in.target, in.body, {}, in.remote_port};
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
  Impl(int port, const std::string& identity_file, Handler handler)
      : handler_(std::move(handler)), port_(port) {
    if (identity_file.empty()) {
      http_ = std::make_unique<httplib::Server>();
    } else {
      http_ = std::make_unique<httplib::SSLServer>(identity_file.c_str(), identity_file.c_str());
    }
    Configure();
    if (port == 0) port_ = http_->bind_to_any_port(kLoopback);
    const bool bound = port == 0 ? port_ > 0 : http_->bind_to_port(kLoopback, port);
    // cpp-httplib's own backlog is 5.
    if (!bound || listen(socket_, SOMAXCONN) != 0) {
      throw std::runtime_error("cannot listen on 127.0.0.1:" + std::to_string(port));
    }
    acceptor_ = std::thread([this] { http_->listen_after_bind(); });
  }

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    stop_.notify_all();
    // This fails accept(), whenever that is called. An early stop() would be lost.
    shutdown(socket_, SHUT_RDWR);
    acceptor_.join();
  }

  int port() const { return port_; }

 private:
  void Configure() {
    http_->new_task_queue = [] { return new ThreadPerConnection; };
    http_->set_tcp_nodelay(true).set_keep_alive_max_count(1000);
    // Replaces the default, SO_REUSEPORT, under which two servers could share a port.
    http_->set_socket_options([this](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      socket_ = socket;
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
      response.set_header(name, value);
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
  int port_;
  int socket_ = -1;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::unique_ptr<httplib::Server> http_;
  std::thread acceptor_;
};

Listener::Listener(int port, const std::string& identity_file, Handler handler)
    : impl_(std::make_unique<Impl>(port, identity_file, std::move(handler))) {}

Listener::~Listener() = default;

int Listener::port() const { return impl_->port(); }

}  // namespace mock_vault
