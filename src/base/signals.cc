#include "base/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <initializer_list>

namespace env_vault {
namespace {

constinit thread_local const sigset_t* hosts_mask = nullptr;

}  // namespace

SignalsHeld::SignalsHeld() {
  sigset_t held;
  sigfillset(&held);
  // The host's crash reporter must still hear of a fault.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS})
    sigdelset(&held, fault);
  pthread_sigmask(SIG_BLOCK, &held, &hosts_);
  hosts_mask = &hosts_;
}

SignalsHeld::~SignalsHeld() {
  hosts_mask = nullptr;
  pthread_sigmask(SIG_SETMASK, &hosts_, nullptr);
}

SignalsLetThrough::SignalsLetThrough() { pthread_sigmask(SIG_SETMASK, hosts_mask, &before_); }
SignalsLetThrough::~SignalsLetThrough() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void ObeySignalsAsFirstProcess() {
  if (getpid() != 1) return;
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    if (signal(number, [](int got) { _exit(128 + got); }) == SIG_IGN) signal(number, SIG_IGN);
  }
}

}  // namespace env_vault
