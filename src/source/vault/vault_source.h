#pragma once

#include <memory>

#include "base/clock.h"
#include "base/progress.h"
#include "settings/settings.h"
#include "source/source.h"
#include "source/vault/client.h"

namespace env_vault {

// Takes from this machine all that a read of Vault needs, and does not yet contact Vault. The
// arguments must outlive the source.
Result<std::unique_ptr<Source>> OpenVault(const Settings& settings, const Deadline& deadline,
                                          Reporter& reporter);

// Lends a client that has logged in to a command, which may set its deadline anew. A token
// that the command takes out of the client is not revoked. The process then ignores SIGPIPE.
Status WithVault(const Settings& settings, Reporter& reporter,
                 const std::function<Status(Client&)>& task);

}  // namespace env_vault
