#pragma once

#include "base/progress.h"
#include "http/transport.h"
#include "settings/settings.h"

namespace env_vault {

// Reads the certificates and the key that the settings name.
Result<TlsOptions> ReadTlsFiles(const TlsSettings& settings, const Url& address,
                                Reporter& reporter);

// Checks that the client certificate and key fit. libcurl would find out only once it is connected,
// and would say less.
Status CheckClientKey(const TlsOptions& tls);

}  // namespace env_vault
