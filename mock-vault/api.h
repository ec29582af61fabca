#pragma once

#include <chrono>

#include "mock-vault/kv_store.h"
#include "mock-vault/logins.h"
#include "mock-vault/messages.h"
#include "mock-vault/token_store.h"

namespace mock_vault {

// All that a Vault knows.
struct State {
  KvStore kv;
  TokenStore tokens;
  Logins logins;
  bool sealed = false;
  std::chrono::nanoseconds clock_offset{0};

  Time Now() const { return std::chrono::system_clock::now() + clock_offset; }
};

// Vault's HTTP API, without the network.
Reply Answer(State& state, const Request& request);

}  // namespace mock_vault
