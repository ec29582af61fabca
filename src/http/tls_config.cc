#include "http/tls_config.h"

namespace env_vault {

Result<TlsConfig> LoadTlsConfig(const TlsSettings& settings, const Url& address) {
  TlsConfig config{.server_name = settings.server_name, .verify = !settings.skip_verify};
  if (config.verify) {
    Result<Trust> trust = LoadTrust(settings);
    // A plain address needs trust only if it redirects to TLS, and then fails for the lack of it.
    if (!trust.ok() && address.tls) return trust.error();
    config.trust = trust.ok() ? std::move(*trust) : Trust{.source = "any readable CA"};
  }
  Result<ClientIdentity> identity = ReadClientIdentity(settings);
  if (!identity.ok()) return identity.error();
  config.identity = std::move(*identity);
  return config;
}

}  // namespace env_vault
