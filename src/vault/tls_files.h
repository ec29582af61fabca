#pragma once

#include "base/http/transport.h"
#include "settings/settings.h"

namespace env_vault {

// Reads the CAs that the settings name.
Result<TlsOptions> ReadServerTrust(const TlsSettings& settings, const Url& address);

// Adds the client certificate and its key to `tls`, if the settings name them.
Status ReadClientKey(const TlsSettings& settings, TlsOptions& tls);

// Checks that the client certificate and key fit. libcurl would find out only once it is connected,
// and would say less.
Status CheckClientKey(const TlsOptions& tls);

}  // namespace env_vault
