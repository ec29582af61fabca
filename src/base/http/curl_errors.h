#pragma once

#include <curl/curl.h>

#include <string_view>

#include "base/http/transport.h"

namespace env_vault {

// `detail` is libcurl's error buffer, and `tunnel_status` is a proxy's reply to CONNECT, or 0.
// `verify_error` is OpenSSL's verdict on the certificate chain, which libcurl may not pass on.
TransferError ClassifyCurlError(CURLcode code, std::string_view detail, long tunnel_status,
                                int verify_error);

}  // namespace env_vault
