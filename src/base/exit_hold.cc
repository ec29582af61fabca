#include "base/exit_hold.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace env_vault {
namespace {

// Only a worker that is stuck in the kernel, as on a dead file system, stays inside for this long.
constexpr Duration kLongestWait = std::chrono::seconds(2);

constinit std::atomic<int> threads_inside = 0;
constinit std::atomic<int> exits = 0;
constinit std::atomic<bool> registered = false;
// A later exit handler may call init, and that load must not be parked.
constinit thread_local int exits_at_join = 0;

// A signal handler may call exit on a thread that holds any mutex, so none is taken here.
void WaitForWorkers() {
  registered = false;
  ++exits;
  const Deadline deadline(system_clock, kLongestWait);
  while (threads_inside > 0 && !deadline.Passed()) deadline.Sleep(std::chrono::milliseconds(1));
}

// A forked child has none of its parent's threads to wait for.
__attribute__((constructor)) void ForgetWorkersInChildren() {
  pthread_atfork(nullptr, nullptr, [] { threads_inside = 0; });
}

bool StartOpenSsl() {
  const ExitHold hold;
  const bool is_first = !registered.exchange(true);
  bool ready = true;
#if OPENSSL_VERSION_MAJOR < 4
  // OpenSSL's own handler calls this one before it frees anything. That covers an exit that comes
  // before the atexit below, and a host that calls OPENSSL_cleanup itself.
  ready = !is_first || OPENSSL_atexit(WaitForWorkers) == 1;
#endif
  // Exit handlers run in reverse order, so OpenSSL must register its own first.
  ready = ready && OPENSSL_init_crypto(OPENSSL_INIT_ADD_ALL_DIGESTS, nullptr) == 1;
  ready = ready && (!is_first || atexit(WaitForWorkers) == 0);
  if (!ready) registered = false;
  return ready;
}

}  // namespace

Status JoinOpenSsl() {
  exits_at_join = exits;
  if (StartOpenSsl()) return Ok();
  system_clock.Sleep(kExitPatience);
  return Error{ErrorKind::kSystem, "OpenSSL cannot start; the process is exiting or out of memory"};
}

void LeaveOpenSsl() {
  const ExitHold hold;
  OPENSSL_thread_stop();
}

ExitHold::ExitHold() {
  ++threads_inside;
  ParkIfExiting();
}

ExitHold::~ExitHold() { --threads_inside; }

void ExitHold::ParkIfExiting() const {
  if (exits == exits_at_join) return;
  --threads_inside;
  while (true) pause();
}

int ExitCount() { return exits; }

}  // namespace env_vault
