#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/http/trust.h"
#include "base/http/url.h"
#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

struct TlsOptions {
  bool verify = true;
  Trust trust;
  std::string server_name;       // The name that the certificate must have, if not the URL's.
  WipedText client_certificate;  // PEM, as is the key; or both empty.
  WipedText client_key;
};

struct HttpRequest {
  Url url;
  std::string proxy;                   // Never printed, since it may hold a password.
  std::vector<WipedText> headers;      // "Name: value", with no control character.
  std::optional<WipedText> post_body;  // None for a GET.
  size_t max_body_bytes = 0;
  bool fresh_connection = false;
  Duration timeout{};
  Duration connect_timeout{};  // The share of it for DNS, TCP, a proxy and TLS.
};

struct HttpResponse {
  int status = 0;
  WipedText body;
  std::optional<Duration> retry_after;
  std::optional<WallTime> date;
  std::string location;
  std::string x_cache;
};

// Why there is no response. The caller knows which settings to blame.
struct TransferError {
  enum Cause {
    kNameLookUp,
    kNoConnection,
    kTimeOut,
    kCutOff,
    kConnectionLost,
    kProxyRefusal,
    kNoTls,
    kUntrusted,
    kNamesakeIssuer,
    kWeakCertificate,
    kOtherHostName,
    kNoHostName,
    kForeignTls,
    kClientCertificateWanted,
    kDamagedTrust,
    kTooLarge,
    kOutOfResources,
    kOther,
  };

  Cause cause;
  std::string detail;  // Printable, with no password.
  bool body_was_sent = false;
};

// Makes one exchange at a time, and neither retries nor follows a redirect.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Result<HttpResponse, TransferError> Send(const HttpRequest& request) = 0;
};

// Gives a transport that keeps its connections until it is destroyed, or null if libcurl cannot
// start. libcurl may raise SIGPIPE, and it clears the thread's OpenSSL error queue. So inside a
// host it must run on a thread of its own, with signals blocked.
//
// Each exchange uses `tls` as it is then. After a failed certificate check, its trust is repaired.
std::unique_ptr<Transport> MakeCurlTransport(TlsOptions& tls);

}  // namespace env_vault
