#pragma once

#include <curl/curl.h>

#include <string_view>

#include "http/transport.h"

namespace env_vault {

// `detail` is libcurl's error buffer, and `tunnel_status` is a proxy's answer to CONNECT, or 0.
TransferError ClassifyCurlError(CURLcode code, std::string_view detail, long tunnel_status);

}  // namespace env_vault
