// guest-host PLUGIN SCENARIO: checks that the plugin is a good guest, and prints "passed".
// The secret must hold NCCL_ALGO=Ring.

#include <linux/seccomp.h>
#include <openssl/err.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "host/loaded_plugin.h"

static std::atomic<size_t> allocations = 0;

// The sanitizers replace these themselves.
#ifndef ENV_VAULT_SANITIZED
#define COUNT_CALLS(name, parameters, arguments)                                     \
  extern "C" void* __libc_##name parameters;                                         \
  extern "C" __attribute__((visibility("default"))) void* name parameters noexcept { \
    allocations.fetch_add(1, std::memory_order_relaxed);                             \
    return __libc_##name arguments;                                                  \
  }
COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t nmemb, size_t size), (nmemb, size))
COUNT_CALLS(realloc, (void* ptr, size_t size), (ptr, size))
#endif

namespace test_support {
namespace {

std::string ProcessState() {
  std::string state;
  for (const char* folder : {"/proc/self/fd", "/proc/self/task"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) state += entry.path();
  }
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    state += std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler));
    state += std::to_string(sigismember(&blocked, number));
  }
  return state + std::to_string(ERR_peek_error());
}

void LeavesNothing(const LoadedPlugin& plugin) {
  std::thread([] {}).join();  // ThreadSanitizer starts a thread of its own with the first.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  ERR_raise(ERR_LIB_USER, 42);
  const std::string before = ProcessState();
  plugin.Init();
  // /proc lists a thread for a moment after it was joined.
  for (int i = 0; i < 500 && ProcessState() != before; ++i) usleep(10000);
  Check(ProcessState() == before,
        "threads, descriptors, signals and OpenSSL's errors are as before");
}

void ClosedStderr(const LoadedPlugin& plugin) {
  int ends[2];
  Check(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0, "piped");
  Check(plugin.Init() == ncclSuccess, "init falls back");
}

void PointerOutlives(const LoadedPlugin& plugin) {
  plugin.Init();
  const char* value = plugin.Get("NCCL_ALGO");
  Check(plugin.Serves(), "the secret is served");
  plugin.Finalize();
  plugin.Close();
  Check(std::string(value, 5) == std::string(5, '\0'), "the value reads as zeros");
  Check(plugin.Get("NCCL_ALGO") == nullptr, "getEnv is getenv");
  Check(plugin.Get(nullptr) == nullptr, "a null name is a miss");
}

void Fork(const LoadedPlugin& plugin) {
  const auto use = [&] {
    Check(plugin.Init() == ncclSuccess && plugin.Serves(), "the child is served");
    plugin.Finalize();
  };
  Check(StatusOfChild(use) == 0, "a child loads by itself");
  plugin.Init();
  Check(StatusOfChild(use) == 0, "a child shares its parent's load");
  Check(StatusOfChild([&] {
          plugin.Finalize();
          use();
        }) == 0,
        "a child loads afresh after its last finalize");
  Check(plugin.Serves(), "the parent is still served");
}

void Readers(const LoadedPlugin& plugin) {
  static std::atomic<int> hits = 0;
  for (int i = 0; i < 2; ++i) {
    std::thread([plugin] {
      while (true) {
        const volatile char* value = plugin.Get("NCCL_ALGO");
        for (int at = 0; value != nullptr && at < 5; ++at) {
          const char letter = value[at];
          Check(letter == "Ring"[at] || letter == '\0', "a value is itself, or zeros");
        }
        if (value != nullptr) hits.fetch_add(1, std::memory_order_relaxed);
        std::this_thread::yield();
      }
    }).detach();
  }
  for (int round = 0; round < 3; ++round) {
    // The fork falls before, during or after init. Its child must find the lock free either way.
    std::thread forker([&] {
      usleep(1000 * round);
      Check(StatusOfChild([&] {
              plugin.Finalize();
              Check(!plugin.Serves(), "the child's finalize withdraws the table");
            }) == 0,
            "a child forked beside init runs");
    });
    plugin.Init();
    forker.join();
    Check(plugin.Serves(), "the secret is served");
    for (const int seen = hits; hits < seen + 10;) std::this_thread::yield();
    plugin.Finalize();
  }
  plugin.Init();
  static const LoadedPlugin at_exit = plugin;
  atexit([] {
    at_exit.Finalize();
    at_exit.Close();
  });
}

// The secret must also hold entries that EXPORT matches.
void GetenvDuringExport(const LoadedPlugin& plugin) {
  std::atomic<bool> done = false;
  const auto read = [&] {
    while (!done) Check(getenv("HOME") != nullptr && !getenv("NCCL_NONE"), "getenv stays right");
  };
  std::thread first(read);
  std::thread second(read);
  for (int round = 0; round < 10; ++round) {
    plugin.Init();
    Check(getenv("NCCL_ALGO") != nullptr, "the entry is exported");
    plugin.Finalize();
  }
  done = true;
  first.join();
  second.join();
}

std::string FlagsOfPageAt(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  std::ifstream maps("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(maps, line);) {
    uintptr_t start = 0;
    uintptr_t end = 0;
    if (sscanf(line.c_str(), "%lx-%lx ", &start, &end) == 2)
      inside = start <= address && address < end;
    if (inside && line.starts_with("VmFlags:")) return line;
  }
  return "";
}

void Pages(const LoadedPlugin& plugin) {
  plugin.Init();
  char* value = const_cast<char*>(plugin.Get("NCCL_ALGO"));
  const std::string flags = FlagsOfPageAt(value);
  Check(flags.find(" dd") != std::string::npos, "the table is left out of core dumps");
  Check(flags.find(" lo") != std::string::npos, "the table is locked");
  const int status = StatusOfChild([&] {
    prctl(PR_SET_DUMPABLE, 0);
    *static_cast<volatile char*>(value) = 'x';
  });
  Check(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV, "a write faults");
}

void QuietLookUp(const LoadedPlugin& plugin) {
  const size_t before_init = allocations;
  plugin.Init();
  Check(allocations > before_init, "the plugin's allocations are counted");
  const int status = StatusOfChild([&] {
    const size_t before = allocations;
    // From here any system call but read, write and exit kills the process.
    Check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0, "seccomp is available");
    const bool right = plugin.Serves() && plugin.Get("HOME") && !plugin.Get("NCCL_NONE");
    syscall(SYS_exit, right && allocations == before ? 0 : 1);
  });
  Check(status == 0, "look-ups make no system call and allocate nothing");
}

}  // namespace
}  // namespace test_support

int main(int argc, char** argv) {
  using namespace test_support;  // NOLINT(google-build-using-namespace)
  const std::map<std::string, void (*)(const LoadedPlugin&)> scenarios = {
      {"closed-stderr", ClosedStderr},
      {"fork", Fork},
      {"getenv-during-export", GetenvDuringExport},
      {"leaves-nothing", LeavesNothing},
      {"pages", Pages},
      {"pointer-outlives", PointerOutlives},
      {"quiet-look-up", QuietLookUp},
      {"readers", Readers},
  };
  Check(argc == 3 && scenarios.contains(argv[2]), "the arguments are a plugin and a scenario");
  scenarios.at(argv[2])(LoadedPlugin(argv[1]));
  puts("passed");
}
