#pragma once

#include <curl/curl.h>

#include <optional>
#include <string_view>

#include "base/result.h"
#include "http/proxy.h"
#include "http/url.h"

namespace env_vault {

struct FailedTransfer {
  CURLcode code;
  std::string_view detail;  // libcurl's error buffer.
  long tunnel_status;       // A proxy's answer to CONNECT, or 0.
  const Url& url;
  const std::optional<Proxy>& proxy;
  std::string_view trust_source;
};

// Says what a libcurl failure means to an operator, and whether another try could succeed.
Error ExplainTransfer(const FailedTransfer& transfer);

}  // namespace env_vault
