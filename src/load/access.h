#pragma once

#include "base/clock.h"
#include "base/result.h"
#include "base/secret.h"
#include "http/tls_config.h"
#include "http/url.h"
#include "settings/settings.h"
#include "vault/credential.h"

namespace env_vault {

// What a load takes from this machine before it contacts Vault.
struct Access {
  Url address;
  TlsConfig tls;
  Credential credential;
};

Result<Access> FindAccess(const Settings& settings, const Deadline& deadline, Reporter& reporter);

// All that can change a load's outcome, the credential included. Loads may share a read only if
// this is the same, so a new setting of that kind belongs in it.
Secret RequestIdentity(const Settings& settings, const Access& access);

}  // namespace env_vault
