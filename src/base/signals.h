#pragma once

#include <csignal>

namespace env_vault {

// Holds back this thread's signals while it lives. A handler may call exit, and if it interrupts
// our use of malloc, the host's exit handlers hang or crash.
class SignalsHeld {
 public:
  SignalsHeld();
  ~SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  sigset_t hosts_;
};

// Lets them through again, for code that may wait. Without a SignalsHeld it does nothing.
class SignalsLetThrough {
 public:
  SignalsLetThrough();
  ~SignalsLetThrough();
  SignalsLetThrough(const SignalsLetThrough&) = delete;
  SignalsLetThrough& operator=(const SignalsLetThrough&) = delete;

 private:
  sigset_t before_;
};

// Linux drops a signal to a container's first process unless that has a handler. This gives it one
// that exits, for SIGHUP, SIGINT and SIGTERM.
void ObeySignalsAsFirstProcess();

}  // namespace env_vault
