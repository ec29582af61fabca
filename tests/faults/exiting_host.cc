// exiting-host PLUGIN thread|signal|abandoned own-openssl|no-openssl COUNT
//
// Forks COUNT hosts, one after another. Each exits at a random moment of init: from another thread,
// from a signal handler, or after the worker was abandoned. Each must end promptly with its own
// status. Prints how many of the exits came before init had returned.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <random>
#include <string>
#include <thread>

#include "host/loaded_plugin.h"

namespace test_support {
namespace {

constexpr int kOwnStatus = 7;
constexpr unsigned kPromptSeconds = 10;  // The load's deadline is three times that.

const LoadedPlugin* plugin = nullptr;
std::atomic<bool> init_returned = false;
std::atomic<bool> last_handler_runs = false;
std::atomic<int>* exits_during_init = nullptr;

void Exit(int /*signal*/ = 0) {
  if (!init_returned) ++*exits_during_init;
  exit(kOwnStatus);
}

// As in a large program, exit still has work to do after OpenSSL's handler.
void LastHandler() {
  last_handler_runs = true;
  usleep(5000);
}

// The host does not link OpenSSL, so that it can also run without.
void UseOwnOpenSsl() {
  static void* const library = dlopen("libssl.so.3", RTLD_NOW | RTLD_GLOBAL);
  Check(library != nullptr, "the system has OpenSSL");
  const auto method = reinterpret_cast<void* (*)()>(dlsym(library, "TLS_client_method"));
  void* context = reinterpret_cast<void* (*)(void*)>(dlsym(library, "SSL_CTX_new"))(method());
  Check(context != nullptr, "the host's own OpenSSL works");
  reinterpret_cast<void (*)(void*)>(dlsym(library, "SSL_CTX_free"))(context);
}

// As a framework does, it gives up if init fails.
void InitOrGiveUp() {
  if (plugin->Init() != ncclSuccess) _exit(kOwnStatus + 1);
  init_returned = true;
}

void RunHost(const char* path, std::string_view way, bool own_openssl, long delay) {
  alarm(kPromptSeconds);
  atexit(LastHandler);
  if (own_openssl) {
    UseOwnOpenSsl();
    atexit(UseOwnOpenSsl);
  }
  plugin = new LoadedPlugin(path);
  atexit([] { plugin->Finalize(); });
  if (way == "thread") {
    std::thread(InitOrGiveUp).detach();
    std::this_thread::sleep_for(std::chrono::microseconds(delay));
  } else if (way == "signal") {
    signal(SIGUSR1, Exit);
    sigevent event{};
    event.sigev_signo = SIGUSR1;
    timer_t timer{};
    const itimerspec once = {.it_value = {0, 1000 * delay + 1}};
    Check(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
              timer_settime(timer, 0, &once, nullptr) == 0,
          "a timer is set");
    InitOrGiveUp();
    while (true) pause();
  } else {
    Check(plugin->Init() == ncclSystemError, "the worker is abandoned");
  }
  Exit();
}

}  // namespace
}  // namespace test_support

// A file named "stuck" lies on a file system that comes back only as the process exits.
extern "C" __attribute__((visibility("default"))) int openat(int fd, const char* file, int oflag,
                                                             ...) {
  while (std::string_view(file).ends_with("/stuck") && !test_support::last_handler_runs)
    usleep(100);
  return static_cast<int>(syscall(SYS_openat, fd, file, oflag, 0600));
}

int main(int argc, char** argv) {
  using namespace test_support;  // NOLINT(google-build-using-namespace)
  Check(argc == 5, "the arguments are a plugin, a way to exit, a use of OpenSSL and a count");
  exits_during_init = static_cast<std::atomic<int>*>(
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::mt19937 random(1);
  for (int left = std::stoi(argv[4]); left > 0; --left) {
    // Half of them fall in the first 2 ms, in which OpenSSL starts.
    const auto delay = static_cast<long>(random() % (left % 2 == 0 ? 2000 : 25000));
    const int status = StatusOfChild(
        [&] { RunHost(argv[1], argv[2], std::string_view(argv[3]) == "own-openssl", delay); });
    const std::string claim = "the host ends with its own status, not " + std::to_string(status) +
                              ", after " + std::to_string(delay) + " us";
    Check(WIFEXITED(status) && WEXITSTATUS(status) == kOwnStatus, claim.c_str());
  }
  printf("%d\n", exits_during_init->load());
}
