#pragma once

namespace env_vault {

// One thread's turn at init or finalize. getEnv never waits for one.
//
// A fork in another thread waits for it. The child then gets a whole table, and inherits neither a
// connection nor a mutex that OpenSSL holds. The holder cannot be cancelled: that unwinds the
// stack, and would abort the host at the first noexcept frame.
class LifeCycleTurn {
 public:
  LifeCycleTurn();
  ~LifeCycleTurn();
  LifeCycleTurn(const LifeCycleTurn&) = delete;
  LifeCycleTurn& operator=(const LifeCycleTurn&) = delete;

  // Says whether this thread has the turn. A signal handler that runs in init must not wait for
  // it.
  static bool IsHeldHere();

 private:
  int cancel_state_ = 0;
};

}  // namespace env_vault
