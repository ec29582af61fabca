// The least that a read of secret/nccl can take: this process does it with OpenSSL alone, whose
// context and CA are loaded beforehand.
#pragma once

#include "bench/race.h"
#include "real/support/real_vault.h"

namespace bench {

// Connects, makes a full and verified handshake, and reads the secret.
Contender HandshakeAndRequest(const test_support::RealVault& vault, const std::string& token,
                              const Env& entries);

// Reads the secret on a connection that stays open.
Contender RequestAlone(const test_support::RealVault& vault, const std::string& token,
                       const Env& entries);

}  // namespace bench
