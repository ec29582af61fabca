#include <curl/curl.h>

#include <algorithm>

#include "base/exit_hold.h"
#include "base/http/curl_errors.h"
#include "base/http/curl_options.h"
#include "base/http/transport.h"
#include "base/text.h"
#include "base/time_text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxHeadBytes = 128 << 10;
constexpr int kLongestPollMs = 50;  // An exit waits for this long at most.

// A list that points into its items, because curl_slist_append would leave copies that nobody
// wipes.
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

// Receives a response within bounds. CURLOPT_MAXFILESIZE would stop neither a chunked body nor
// endless headers.
struct Receiver {
  size_t max_body_bytes;
  size_t head_bytes = 0;
  std::string overflow;  // The bound that stopped the transfer.
  HttpResponse response;

  void TakeHeader(std::string_view line) {
    head_bytes += line.size();
    if (head_bytes > kMaxHeadBytes) overflow = Concat("its head is larger than ", kMaxHeadBytes);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    const std::string name = ToLower(line.substr(0, colon));
    const std::string value(Trim(line.substr(colon + 1)));
    if (name == "location") response.location = value;
    if (name == "x-cache") response.x_cache = value;
    if (name == "date") response.date = ParseUnixTime(Concat(curl_getdate(value.c_str(), nullptr)));
  }

  void TakeBody(std::string_view bytes) {
    if (bytes.size() > max_body_bytes - response.body.size()) {
      overflow = Concat("it is larger than ", max_body_bytes);
    } else {
      response.body.Append(bytes);
    }
  }
};

template <void (Receiver::*Take)(std::string_view)>
size_t Receive(char* bytes, size_t /*one*/, size_t count, void* context) {
  auto& receiver = *static_cast<Receiver*>(context);
  try {
    (receiver.*Take)({bytes, count});
  } catch (const std::bad_alloc&) {  // No exception may unwind through libcurl.
    return 0;
  }
  return receiver.overflow.empty() ? count : 0;
}

// libcurl asks for the body only once it is connected, which tells us whether the server may have
// it. Nor can it rewind this, so it never sends a POST again by itself when a connection dies.
size_t SendBody(char* bytes, size_t /*one*/, size_t room, void* context) {
  auto& unsent = *static_cast<std::string_view*>(context);
  const size_t count = unsent.copy(bytes, room);
  unsent.remove_prefix(count);
  return count;
}

// Throws unless as many descriptors can be opened as libcurl needs at once.
void RequireSpareDescriptors() {
  FileDescriptor spare[4];
  for (FileDescriptor& one : spare) {
    one = FileDescriptor(open("/", O_PATH | O_CLOEXEC));
    if (!one.valid()) ThrowIfOutOfDescriptors(errno);
  }
}

long Milliseconds(Duration duration) {
  return std::clamp<long>(std::chrono::ceil<std::chrono::milliseconds>(duration).count(), 1,
                          INT32_MAX);
}

class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(TlsOptions& tls) : tls_(tls) {
    const ExitHold hold;
    // Never undone, because the host may be using libcurl and OpenSSL too.
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return;
    curl_ = curl_easy_init();
    connections_ = curl_multi_init();
  }
  ~CurlTransport() override {
    const ExitHold hold;
    curl_easy_cleanup(curl_);
    curl_multi_cleanup(connections_);
  }

  bool usable() const { return curl_ != nullptr && connections_ != nullptr; }

  Result<HttpResponse, TransferError> Send(const HttpRequest& request) override {
    using enum TransferError::Cause;
    if (request.url.tls && !CurlSharesOurOpenSsl()) return TransferError{kForeignTls};
    const Deadline deadline(system_clock, request.timeout);
    Result<HttpResponse, TransferError> first = Exchange(request, deadline);
    const TransferError::Cause cause = first.ok() ? kOther : first.error().cause;
    const bool blames_trust =
        cause == kUntrusted || cause == kNamesakeIssuer || cause == kDamagedTrust;
    if (!blames_trust || tls_.trust.is_repaired) return first;
    const std::string dropped = RepairTrust(tls_.trust);
    if (tls_.trust.pem.empty()) return first;
    Result<HttpResponse, TransferError> second = Exchange(request, deadline);
    if (second.ok() || second.error().cause != kUntrusted || dropped.empty()) return second;
    return TransferError{kUntrusted, Concat(second.error().detail, "; it also holds ", dropped)};
  }

 private:
  template <typename Number>
  Number Info(CURLINFO what) const {
    Number number = 0;
    curl_easy_getinfo(curl_, what, &number);
    return number;
  }

  Result<HttpResponse, TransferError> Exchange(const HttpRequest& request,
                                               const Deadline& deadline) {
    const ExitHold hold;
    Receiver receiver{request.max_body_bytes};
    const std::string_view body = request.post_body ? request.post_body->view() : "";
    unsent_ = body;
    const CURLcode code = Perform(request, deadline, receiver, hold);
    if (code != CURLE_OK) {
      ThrowIfOutOfDescriptors(notes_.socket_error);
      // The resolver does not say why it failed.
      if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY)
        RequireSpareDescriptors();
      TransferError error = ClassifyCurlError(code, detail_, Info<long>(CURLINFO_HTTP_CONNECTCODE),
                                              notes_.verify_error);
      // An older libcurl passes on OpenSSL 3's words for a reply that ends too soon.
      if (Contains(detail_, "unexpected eof") && Info<long>(CURLINFO_RESPONSE_CODE) != 0) {
        error.cause = TransferError::kCutOff;
      }
      if (!receiver.overflow.empty())
        error = {TransferError::kTooLarge, receiver.overflow + " bytes"};
      error.body_was_sent = unsent_.size() < body.size();
      return error;
    }
    HttpResponse& response = receiver.response;
    response.status = static_cast<int>(Info<long>(CURLINFO_RESPONSE_CODE));
    if (const auto seconds = Info<curl_off_t>(CURLINFO_RETRY_AFTER); seconds > 0) {
      response.retry_after = std::chrono::seconds(std::min<curl_off_t>(seconds, INT32_MAX));
    }
    return std::move(response);
  }

  // curl_easy_perform would look up from its wait only once a second.
  CURLcode Run(const ExitHold& hold) {
    int running = curl_multi_add_handle(connections_, curl_) == CURLM_OK ? 1 : 0;
    while (running > 0 && curl_multi_perform(connections_, &running) == CURLM_OK && running > 0 &&
           curl_multi_poll(connections_, nullptr, 0, kLongestPollMs, nullptr) == CURLM_OK) {
      hold.ParkIfExiting();
    }
    const CURLMsg* done = curl_multi_info_read(connections_, &running);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_OUT_OF_MEMORY;
    curl_multi_remove_handle(connections_, curl_);
    return code;
  }

  CURLcode Perform(const HttpRequest& request, const Deadline& deadline, Receiver& receiver,
                   const ExitHold& hold) {
    curl_easy_reset(curl_);
    detail_[0] = '\0';
    notes_ = {};
    CurlOptions options(curl_, authorities_);
    options.Set(CURLOPT_ERRORBUFFER, detail_);
    options.SetForGuest(notes_);
    options.SetTls(tls_, notes_);
    options.Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    options.Set(CURLOPT_HEADERFUNCTION, Receive<&Receiver::TakeHeader>);
    options.Set(CURLOPT_HEADERDATA, &receiver);
    options.Set(CURLOPT_WRITEFUNCTION, Receive<&Receiver::TakeBody>);
    options.Set(CURLOPT_WRITEDATA, &receiver);

    CurlList headers;
    for (const WipedText& header : request.headers) headers.Add(header.c_str());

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
    options.Set(CURLOPT_PROXY, request.proxy.c_str());
    options.Set(CURLOPT_NOPROXY, "");

    options.Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    options.Set(CURLOPT_USERAGENT, "nccl-env-vault/" ENV_VAULT_VERSION);
    options.Set(CURLOPT_HTTPHEADER, headers.Link());
    if (request.post_body) {
      options.Set(CURLOPT_POST, 1L);
      options.Set(CURLOPT_POSTFIELDSIZE, static_cast<long>(unsent_.size()));
      options.Set(CURLOPT_READFUNCTION, SendBody);
      options.Set(CURLOPT_READDATA, &unsent_);
    }
    options.Set(CURLOPT_FRESH_CONNECT, request.fresh_connection ? 1L : 0L);
    // Otherwise the next request would pick the connection that this one was told to leave.
    curl_multi_setopt(connections_, CURLMOPT_MAXCONNECTS, request.fresh_connection ? 1L : 4L);
    options.Set(CURLOPT_TIMEOUT_MS, Milliseconds(deadline.Remaining()));
    options.Set(CURLOPT_CONNECTTIMEOUT_MS, Milliseconds(request.connect_timeout));
    return options.code() == CURLE_OK ? Run(hold) : options.code();
  }

  TlsOptions& tls_;
  CURL* curl_ = nullptr;
  CURLM* connections_ = nullptr;
  FileDescriptor authorities_;

  // Written by libcurl during an exchange.
  char detail_[CURL_ERROR_SIZE] = {};
  ConnectionNotes notes_;
  std::string_view unsent_;
};

}  // namespace

std::unique_ptr<Transport> MakeCurlTransport(TlsOptions& tls) {
  auto transport = std::make_unique<CurlTransport>(tls);
  if (transport->usable()) return transport;
  RequireSpareDescriptors();
  return nullptr;
}

}  // namespace env_vault
