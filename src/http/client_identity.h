#pragma once

#include "base/result.h"
#include "base/secret.h"
#include "settings/settings.h"

namespace env_vault {

// The client certificate and its key, as PEM. Both are empty if there is none.
struct ClientIdentity {
  Secret certificate;
  Secret key;
};

Result<ClientIdentity> ReadClientIdentity(const TlsSettings& settings);

// Whether the two can be used together. libcurl would find out only once connected, and say less.
Status CheckClientIdentity(const ClientIdentity& identity);

}  // namespace env_vault
