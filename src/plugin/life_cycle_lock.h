#pragma once

namespace env_vault {

// This is held through init and finalize, and never by getEnv.
//
// A fork in another thread waits for it. The child then gets a whole table, and inherits neither a
// connection nor a lock that OpenSSL holds. The holder cannot be cancelled: that unwinds the stack,
// and would abort the host at the first noexcept frame.
class LifeCycleLock {
 public:
  LifeCycleLock();
  ~LifeCycleLock();
  LifeCycleLock(const LifeCycleLock&) = delete;
  LifeCycleLock& operator=(const LifeCycleLock&) = delete;

  // Says whether this thread holds the lock. A signal handler that runs in init must not wait for
  // it.
  static bool IsHeldHere();

 private:
  int cancel_state_ = 0;
};

}  // namespace env_vault
