#include "http/curl_transport.h"

#include <curl/curl.h>

#include <algorithm>

#include "base/text.h"
#include "http/curl_errors.h"
#include "http/curl_options.h"
#include "http/curl_reply.h"
#include "http/proxy.h"

namespace env_vault {
namespace {

// A curl_slist that points into its items: curl_slist_append would leave copies that nobody wipes.
class CurlList {
 public:
  void Add(const char* item) { nodes_.push_back({const_cast<char*>(item), nullptr}); }

  curl_slist* Link() {
    for (size_t i = 1; i < nodes_.size(); ++i) nodes_[i - 1].next = &nodes_[i];
    return nodes_.empty() ? nullptr : nodes_.data();
  }

 private:
  std::vector<curl_slist> nodes_;
};

class CurlTransport final : public Transport {
 public:
  CurlTransport(ConnectionSettings settings, TlsConfig tls)
      : settings_(std::move(settings)), tls_(std::move(tls)) {}

  bool usable() const { return curl_ != nullptr; }

  Result<HttpResponse> Send(const HttpRequest& request, Duration timeout) override {
    SystemClock clock;
    const Deadline deadline(clock, timeout);
    const Result<std::optional<Proxy>> proxy = ChooseProxy(settings_, request.url);
    if (!proxy.ok()) return proxy.error();

    CurlReply reply(request.max_reply_bytes);
    CURLcode code = Perform(request, *proxy, deadline, reply);
    if (code == CURLE_PEER_FAILED_VERIFICATION && !tls_.trust.unread.empty()) {
      ReadWholeStore(tls_.trust);
      code = Perform(request, *proxy, deadline, reply);
    }
    if (code == CURLE_OK) return reply.Take(curl_.get());
    if (reply.overflow()) return *reply.overflow();
    long tunnel_status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    return ExplainTransfer({code, detail_, tunnel_status, request.url, *proxy, tls_.trust.source});
  }

 private:
  CURLcode Perform(const HttpRequest& request, const std::optional<Proxy>& proxy,
                   const Deadline& deadline, CurlReply& reply) {
    curl_easy_reset(curl_.get());  // Keeps the connections.
    detail_[0] = '\0';
    CurlOptions options(curl_.get());
    options.Set(CURLOPT_ERRORBUFFER, detail_);
    options.SetForGuest();
    options.SetTls(tls_);
    reply.Attach(options);

    CurlList headers;
    for (const Secret& header : request.headers) headers.Add(header.c_str());

    // libcurl checks the certificate against the URL's host. So another name goes there, and the
    // real host stays the one that is connected to and named in Host.
    Url url = request.url;
    const std::string host_header = Concat("Host: ", url.host, ":", url.port);
    const std::string real_host = Concat("::", url.host, ":", url.port);
    CurlList connect_to;
    if (url.tls && !tls_.server_name.empty()) {
      url.host = tls_.server_name;
      headers.Add(host_header.c_str());
      connect_to.Add(real_host.c_str());
    }
    options.SetText(CURLOPT_URL, url.Origin() + url.target);
    options.SetText(CURLOPT_UNIX_SOCKET_PATH, url.socket_path);
    options.Set(CURLOPT_CONNECT_TO, connect_to.Link());
    // Empty strings keep libcurl from reading the proxy variables itself.
    options.Set(CURLOPT_PROXY, proxy ? proxy->url.c_str() : "");
    options.Set(CURLOPT_NOPROXY, "");

    options.Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    options.Set(CURLOPT_USERAGENT, "nccl-env-vault/" ENV_VAULT_VERSION);
    options.Set(CURLOPT_HTTPHEADER, headers.Link());
    if (request.post_body) options.Set(CURLOPT_POSTFIELDS, request.post_body->c_str());
    options.Set(CURLOPT_FRESH_CONNECT, request.fresh_connection ? 1L : 0L);
    // Else the next request would pick the connection that this one was told to leave.
    options.Set(CURLOPT_MAXCONNECTS, request.fresh_connection ? 1L : 4L);
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(deadline.Remaining());
    options.Set(CURLOPT_TIMEOUT_MS, std::clamp<long>(timeout.count(), 1, INT32_MAX));
    return options.code() == CURLE_OK ? curl_easy_perform(curl_.get()) : options.code();
  }

  ConnectionSettings settings_;
  TlsConfig tls_;
  char detail_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

Result<std::unique_ptr<Transport>> MakeCurlTransport(const ConnectionSettings& settings,
                                                     TlsConfig tls) {
  // Never undone: the host may be using libcurl and OpenSSL too.
  if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK) {
    if (const Status usable = CheckClientIdentity(tls.identity); !usable.ok())
      return usable.error();
    auto transport = std::make_unique<CurlTransport>(settings, std::move(tls));
    if (transport->usable()) return std::unique_ptr<Transport>(std::move(transport));
  }
  return Error{ErrorKind::kSystem, "libcurl could not start; check memory and OPENSSL_CONF"};
}

}  // namespace env_vault
