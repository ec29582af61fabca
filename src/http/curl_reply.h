#pragma once

#include <curl/curl.h>

#include <string_view>

#include "http/curl_options.h"
#include "http/transport.h"

namespace env_vault {

// Receives one reply from libcurl, within bounds: CURLOPT_MAXFILESIZE would not stop a chunked
// body, nor endless headers.
class CurlReply {
 public:
  explicit CurlReply(size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {}

  void Attach(CurlOptions& options);

  // Why the transfer was stopped, if a bound did that.
  const std::optional<Error>& overflow() const { return overflow_; }

  // After a transfer that succeeded.
  HttpResponse Take(CURL* curl);

 private:
  template <void (CurlReply::*Receive)(std::string_view)>
  static size_t Callback(char* bytes, size_t one, size_t count, void* self);

  void Overflow(std::string_view what, size_t limit, std::string_view advice);
  void ReceiveHeader(std::string_view line);
  void ReceiveBody(std::string_view bytes);

  size_t max_body_bytes_;
  size_t header_bytes_ = 0;
  std::optional<Error> overflow_;
  HttpResponse response_;
};

}  // namespace env_vault
