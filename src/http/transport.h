#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"
#include "http/url.h"

namespace env_vault {

struct HttpRequest {
  Url url;
  std::vector<Secret> headers;      // "Name: value", with no control character.
  std::optional<Secret> post_body;  // Else it is a GET.
  size_t max_reply_bytes = 0;
  bool fresh_connection = false;
};

struct HttpResponse {
  int status = 0;
  Secret body;
  std::optional<Duration> retry_after;
  std::optional<WallTime> date;
  std::string location;
  std::string x_cache;
};

// Makes one exchange, and neither retries nor follows a redirect. An error is kUnavailable when
// another try could succeed.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Result<HttpResponse> Send(const HttpRequest& request, Duration timeout) = 0;
};

}  // namespace env_vault
