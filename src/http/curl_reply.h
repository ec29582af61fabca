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

  bool too_long() const { return too_long_; }

  // After a transfer that succeeded.
  HttpResponse Take(CURL* curl);

 private:
  template <void (CurlReply::*Receive)(std::string_view)>
  static size_t Callback(char* bytes, size_t one, size_t count, void* self);

  void ReceiveHeader(std::string_view line);
  void ReceiveBody(std::string_view bytes);

  size_t max_body_bytes_;
  size_t header_bytes_ = 0;
  bool too_long_ = false;
  HttpResponse response_;
};

}  // namespace env_vault
