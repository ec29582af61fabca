#include "http/curl_transport.h"

#include <curl/curl.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <new>

#include "base/text.h"
#include "http/curl_errors.h"
#include "http/proxy.h"

namespace env_vault {
namespace {

// Remembers the first refusal, so that no request leaves with a safeguard missing.
class Options {
 public:
  explicit Options(CURL* curl) : curl_(curl) {}

  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (code_ == CURLE_OK) code_ = curl_easy_setopt(curl_, option, value);
  }
  void SetBytes(CURLoption option, std::string_view bytes) {
    curl_blob blob{const_cast<char*>(bytes.data()), bytes.size(), CURL_BLOB_NOCOPY};
    Set(option, bytes.empty() ? nullptr : &blob);
  }
  void SetText(CURLoption option, const std::string& text) {
    Set(option, text.empty() ? nullptr : text.c_str());
  }

  CURLcode code() const { return code_; }

 private:
  CURL* curl_;
  CURLcode code_ = CURLE_OK;
};

struct BodySink {
  Secret& body;
  size_t max_bytes;
  bool too_long = false;
};

// CURLOPT_MAXFILESIZE would not stop a chunked body.
size_t ReceiveBody(char* bytes, size_t /*one*/, size_t count, void* context) {
  auto& sink = *static_cast<BodySink*>(context);
  sink.too_long = count > sink.max_bytes - sink.body.size();
  if (sink.too_long) return 0;
  try {
    sink.body.Append({bytes, count});
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

// The host may fork and exec while we are connected.
curl_socket_t OpenSocket(void* /*context*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

// libcurl honours SSLKEYLOGFILE, which would put the keys to the token's connection in a file.
CURLcode StopKeyLogging(CURL* /*curl*/, void* ssl_context, void* /*context*/) {
  SSL_CTX_set_keylog_callback(static_cast<SSL_CTX*>(ssl_context), nullptr);
  return CURLE_OK;
}

// We bind to whichever libcurl the host has loaded, and may touch its SSL_CTX only if that is ours.
bool CurlSharesOurOpenSsl() {
  const char* backend = curl_version_info(CURLVERSION_NOW)->ssl_version;
  return backend != nullptr &&
         std::string_view(backend).starts_with(Concat("OpenSSL/", OPENSSL_VERSION_MAJOR, "."));
}

// The nodes point into `headers`: curl_slist_append would leave copies that nobody wipes.
std::vector<curl_slist> LinkHeaders(const std::vector<Secret>& headers) {
  std::vector<curl_slist> nodes(headers.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = {const_cast<char*>(headers[i].c_str()),
                i + 1 < nodes.size() ? &nodes[i + 1] : nullptr};
  }
  return nodes;
}

class CurlTransport final : public Transport {
 public:
  CurlTransport(ConnectionSettings settings, Trust trust)
      : settings_(std::move(settings)), trust_(std::move(trust)) {}

  bool usable() const { return curl_ != nullptr; }

  Result<HttpResponse> Send(const HttpRequest& request, Duration timeout) override {
    SystemClock clock;
    const Deadline deadline(clock, timeout);
    const std::optional<Proxy> proxy = ChooseProxy(settings_, request.url);
    HttpResponse response;
    BodySink sink{response.body, request.max_reply_bytes};

    CURLcode code = Perform(request, proxy, deadline, sink);
    if (code == CURLE_PEER_FAILED_VERIFICATION && !trust_.unread.empty()) {
      ReadWholeStore(trust_);
      code = Perform(request, proxy, deadline, sink);
    }
    if (sink.too_long) {
      return Error{ErrorKind::kBadReply,
                   Concat("the reply is larger than ", request.max_reply_bytes,
                          " bytes; shorten the secret, or check that the address is Vault's")};
    }
    if (code == CURLE_WRITE_ERROR) code = CURLE_OUT_OF_MEMORY;
    if (code != CURLE_OK)
      return ExplainTransfer({code, detail_, request.url, proxy, trust_.source});
    ReadHead(response);
    return response;
  }

 private:
  CURLcode Perform(const HttpRequest& request, const std::optional<Proxy>& proxy,
                   const Deadline& deadline, BodySink& sink) {
    curl_easy_reset(curl_.get());  // Keeps the connections.
    detail_[0] = '\0';
    Options options(curl_.get());
    SetGuestOptions(options);
    SetTlsOptions(options);

    std::vector<curl_slist> headers = LinkHeaders(request.headers);
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(deadline.Remaining());
    options.SetText(CURLOPT_URL, request.url.Origin() + request.url.target);
    options.Set(CURLOPT_HTTPHEADER, headers.data());
    options.Set(CURLOPT_FRESH_CONNECT, request.fresh_connection ? 1L : 0L);
    options.Set(CURLOPT_TIMEOUT_MS, std::clamp<long>(timeout.count(), 1, INT32_MAX));
    options.Set(CURLOPT_WRITEFUNCTION, ReceiveBody);
    options.Set(CURLOPT_WRITEDATA, &sink);
    // Empty strings keep libcurl from reading the proxy variables itself.
    options.Set(CURLOPT_PROXY, proxy ? proxy->url.c_str() : "");
    options.Set(CURLOPT_NOPROXY, "");
    return options.code() == CURLE_OK ? curl_easy_perform(curl_.get()) : options.code();
  }

  void SetGuestOptions(Options& options) {
    options.Set(CURLOPT_ERRORBUFFER, detail_);
    options.Set(CURLOPT_NOSIGNAL, 1L);
    options.Set(CURLOPT_OPENSOCKETFUNCTION, OpenSocket);
    options.Set(CURLOPT_USERAGENT, "nccl-env-vault/" ENV_VAULT_VERSION);
    options.Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    // Do not wait for a slow resolver past the time-out. Before 7.87 libcurl lacks the option.
    constexpr auto kQuickExit = static_cast<CURLoption>(CURLOPTTYPE_LONG + 322);
    curl_easy_setopt(curl_.get(), kQuickExit, 1L);
  }

  void SetTlsOptions(Options& options) const {
    options.Set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    options.Set(CURLOPT_SSL_VERIFYPEER, 1L);
    options.Set(CURLOPT_SSL_VERIFYHOST, 2L);
    // The compiled-in file and folder stay trusted until each is overwritten.
    options.SetText(CURLOPT_CAINFO, "");
    options.SetText(CURLOPT_CAPATH, trust_.hashed_folders);
    options.SetBytes(CURLOPT_CAINFO_BLOB, trust_.pem);
    if (CurlSharesOurOpenSsl()) options.Set(CURLOPT_SSL_CTX_FUNCTION, StopKeyLogging);
  }

  void ReadHead(HttpResponse& response) const {
    long status = 0;
    curl_off_t retry_seconds = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &retry_seconds);
    response.status = static_cast<int>(status);
    if (retry_seconds > 0) {
      response.retry_after = std::chrono::seconds(std::min<curl_off_t>(retry_seconds, INT32_MAX));
    }
  }

  ConnectionSettings settings_;
  Trust trust_;
  char detail_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

Result<std::unique_ptr<Transport>> MakeCurlTransport(const ConnectionSettings& settings,
                                                     Trust trust) {
  // Never undone: the host may be using libcurl and OpenSSL too.
  if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK) {
    auto transport = std::make_unique<CurlTransport>(settings, std::move(trust));
    if (transport->usable()) return std::unique_ptr<Transport>(std::move(transport));
  }
  return Error{ErrorKind::kSystem, "libcurl could not start; check memory and OPENSSL_CONF"};
}

}  // namespace env_vault
