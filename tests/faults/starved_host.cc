// starved-host PLUGIN descriptors|threads|locked-memory|address-space|signals
// Runs init in want of that resource, or under a hail of signals. Prints "served" or "failed" for
// each try, and ends with an error on anything in between. REQUIRED must be on.

#include <sys/resource.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "host/loaded_plugin.h"

namespace test_support {
namespace {

constexpr uid_t kNobody = 65534;

void TryOnce(const LoadedPlugin& plugin) {
  const bool succeeded = plugin.Init() == ncclSuccess;
  Check(succeeded == plugin.Serves(), "init's result says whether the secret is served");
  plugin.Finalize();
  dprintf(STDOUT_FILENO, succeeded ? "served\n" : "failed\n");
}

void TryWithLimit(const LoadedPlugin& plugin, int resource, rlim_t limit) {
  const int status = StatusOfChild([&] {
    // Root is exempt from the limits on threads and locked memory.
    const bool must_drop = geteuid() == 0 && resource != RLIMIT_NOFILE && resource != RLIMIT_AS;
    const rlimit lowered = {limit, limit};
    Check(!must_drop || setuid(kNobody) == 0, "root can be dropped");
    Check(setrlimit(resource, &lowered) == 0, "the limit can be set");
    TryOnce(plugin);
  });
  Check(status == 0, "the host survives");
}

// The steps are fine up to where a load starts.
void TryWithLittleAddressSpace(const LoadedPlugin& plugin) {
  rlim_t used_pages = 0;
  std::ifstream("/proc/self/statm") >> used_pages;
  for (rlim_t kib = 256; kib < 200 << 10; kib += kib < 42 << 10 ? 256 : 8 << 10) {
    TryWithLimit(plugin, RLIMIT_AS, used_pages * getpagesize() + (kib << 10));
  }
}

pid_t host_thread = 0;
std::atomic<int> signals = 0;

void OnSignal(int /*number*/) {
  const int saved = errno;
  Check(gettid() == host_thread, "no signal reaches the plugin's thread");
  // As a crash reporter does. It must not wait for the init that it interrupted.
  if (++signals == 50) Check(StatusOfChild([] {}) == 0, "a handler can fork");
  errno = saved;
}

void TryUnderSignals(const LoadedPlugin& plugin) {
  host_thread = gettid();
  struct sigaction action {};  // Without SA_RESTART.
  action.sa_handler = OnSignal;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often = {{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  for (int round = 0; round < 10; ++round) TryOnce(plugin);
  signal(SIGALRM, SIG_IGN);
  Check(signals > 50, "signals were delivered");
}

}  // namespace
}  // namespace test_support

int main(int argc, char** argv) {
  using namespace test_support;  // NOLINT(google-build-using-namespace)
  Check(argc == 3, "the arguments are a plugin and a resource");
  const LoadedPlugin plugin(argv[1]);
  const std::string_view want = argv[2];
  if (want == "threads") TryWithLimit(plugin, RLIMIT_NPROC, 0);
  if (want == "locked-memory") TryWithLimit(plugin, RLIMIT_MEMLOCK, 0);
  if (want == "address-space") TryWithLittleAddressSpace(plugin);
  if (want == "signals") TryUnderSignals(plugin);
  for (rlim_t limit = 3; want == "descriptors" && limit <= 12; ++limit) {
    TryWithLimit(plugin, RLIMIT_NOFILE, limit);
  }
}
