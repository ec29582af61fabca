#include "host/made_up_nccl.h"

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"
#include "nccl/profiler.h"
#include "support/made_up_communicator.h"

namespace test_support {
namespace {

using InitV4 = ncclResult_t (*)(void**, int*, const char*, uint64_t, int, int, int,
                                ncclDebugLogger_t);

int32_t version = 0;
const ncclEnv_v1_t* env = nullptr;
std::atomic<uint64_t> last_id = 0xc0;
int event_mask = 0;

void Log(ncclDebugLogLevel /*level*/, unsigned long /*flags*/, const char* /*file*/, int /*line*/,
         const char* /*format*/, ...) {}

int Start(int32_t its_version) {
  version = its_version;
  const char* file = getenv("NCCL_ENV_PLUGIN");
  void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  env = static_cast<const ncclEnv_v1_t*>(dlsym(library, "ncclEnvPlugin_v1"));
  const auto* v2 = static_cast<const ncclEnv_v2_t*>(dlsym(library, "ncclEnvPlugin_v2"));
  const auto minor = static_cast<uint8_t>(version / 100 % 100);
  const auto patch = static_cast<uint8_t>(version % 100);
  return version < 23007 ? env->init(2, minor, patch, "") : v2->init(2, minor, patch, "", Log);
}

const char* Ask(const char* name) { return env->getEnv(name); }

int32_t CuMemSupport() {
  static const char* const value = Ask("NCCL_CUMEM_ENABLE");
  return value == nullptr ? 0 : static_cast<int32_t>(strtol(value, nullptr, 0));
}

void* OpenProfiler() {
  const char* asked = Ask("NCCL_PROFILER_PLUGIN");
  const std::string name = asked == nullptr ? "libnccl-profiler.so" : asked;
  if (name == "none") return nullptr;
  void* library = dlopen(name == "STATIC_PLUGIN" ? nullptr : name.c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen(("libnccl-profiler-" + name + ".so").c_str(), RTLD_NOW);
  const char* listed = Ask("NCCL_NET_PLUGIN");
  const std::string net = listed == nullptr ? "libnccl-net.so" : listed;
  if (library != nullptr) return library;
  return dlopen(net.substr(0, net.find(',')).c_str(), RTLD_NOW | RTLD_NOLOAD);
}

struct Profiler {
  int abi = 0;
  const ncclProfiler_t* table = nullptr;
};

// NCCL loads it anew once it has no communicator left.
Profiler LoadProfiler() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  void* library = OpenProfiler();
  const int newest = version < 22900 ? 5 : version < 23200 ? 6 : 7;
  for (int abi = newest; library != nullptr && abi >= 4; --abi) {
    if (void* table = dlsym(library, ("ncclProfiler_v" + std::to_string(abi)).c_str()))
      return {abi, static_cast<const ncclProfiler_t*>(table)};
  }
  return {};
}

const char* Communicate(const int32_t* given, int ranks, int rank, double* milliseconds) {
  const auto timed = [&](const auto& step) {
    const auto began = std::chrono::steady_clock::now();
    step();
    *milliseconds +=
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
  };
  *milliseconds = 0;
  timed(CuMemSupport);
  std::vector<int32_t> tags(given, given + ranks);
  std::ranges::replace(tags, kOwnTag, CuMemSupport());
  MadeUpCommunicator made(LayoutOf(version), tags, rank);
  void** context = made.context();
  Profiler profiler;
  const char* protocols = nullptr;
  timed([&] {
    profiler = LoadProfiler();
    if (profiler.abi == 4) {
      reinterpret_cast<InitV4>(reinterpret_cast<void*>(profiler.table->init))(
          context, &event_mask, "", ++last_id, 1, ranks, rank, Log);
    } else if (profiler.abi > 4) {
      profiler.table->init(context, ++last_id, &event_mask, "", 1, ranks, rank, Log);
    }
    if (getenv("MADE_UP_FAILS_EARLY") == nullptr) protocols = Ask("NCCL_PROTO");
  });

  void* event = nullptr;
  if (event_mask != 0) profiler.table->startEvent(*context, &event, nullptr);
  if (*context != nullptr) profiler.table->finalize(*context);
  if (protocols == nullptr || *protocols != ';') return nullptr;
  static thread_local char last_error[1024];
  snprintf(last_error, sizeof(last_error),
           "All entries except the first must have a prefix: \"%s\"", protocols);
  return last_error;
}

}  // namespace
}  // namespace test_support

extern "C" __attribute__((visibility("default"))) const test_support::MadeUpNccl MadeUpNccl = {
    test_support::Start, test_support::Ask, test_support::Communicate};
