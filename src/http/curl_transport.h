#pragma once

#include <memory>

#include "base/result.h"
#include "http/tls_config.h"
#include "http/transport.h"
#include "settings/settings.h"

namespace env_vault {

// A transport over libcurl that keeps its connections until it is destroyed.
//
// libcurl may raise SIGPIPE and clears the thread's OpenSSL error queue, so inside a host it must
// run on a thread of its own with signals blocked.
Result<std::unique_ptr<Transport>> MakeCurlTransport(const ConnectionSettings& settings,
                                                     TlsConfig tls);

}  // namespace env_vault
