#pragma once

#include <string>

#include "base/result.h"
#include "http/client_identity.h"
#include "http/trust.h"
#include "http/url.h"
#include "settings/settings.h"

namespace env_vault {

// The TLS settings, with their files read.
struct TlsConfig {
  Trust trust;
  ClientIdentity identity;
  std::string server_name;
  bool verify = true;
};

Result<TlsConfig> LoadTlsConfig(const TlsSettings& settings, const Url& address);

}  // namespace env_vault
