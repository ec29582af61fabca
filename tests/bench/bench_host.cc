// Measures a plugin in a fresh process:
//
//   bench-host startup PLUGIN NAME   the milliseconds of dlopen and init, those of init alone,
//                                    the monotonic clock after them, and NAME's value
//   bench-host memory PLUGIN NAME    the KiB of the sealed mapping that holds NAME's value
//
// Each fails unless the plugin then knows NAME. It links neither libcurl nor OpenSSL, so that
// the plugin pays for loading them.

#include <dlfcn.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "nccl/env_v2.h"

namespace {

[[noreturn]] void Fail(const std::string& message) {
  std::cerr << "bench-host: " << message << '\n';
  exit(1);
}

void Silent(ncclDebugLogLevel, unsigned long, const char*, int, const char*, ...) {}

uintptr_t SealedMappingSize(const char* value) {
  const auto address = reinterpret_cast<uintptr_t>(value);
  std::ifstream smaps("/proc/self/smaps");
  uintptr_t size = 0;
  for (std::string line; std::getline(smaps, line);) {
    if (size != 0 && line.starts_with("VmFlags:")) {
      if (line.find(" wr") != std::string::npos || line.find(" dd") == std::string::npos) break;
      return size;
    }
    uintptr_t begin = 0;
    uintptr_t end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> begin >> dash >> end;
    if (dash == '-' && begin <= address && address < end) size = end - begin;
  }
  Fail("the value is not in a read-only mapping that core dumps leave out");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) Fail("usage: bench-host startup|memory PLUGIN NAME");
  const std::string mode = argv[1];

  const auto start = std::chrono::steady_clock::now();
  void* library = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) Fail(dlerror());
  const auto* plugin = static_cast<const ncclEnv_v2_t*>(dlsym(library, "ncclEnvPlugin_v2"));
  const auto loaded = std::chrono::steady_clock::now();
  if (plugin == nullptr || plugin->init(2, 30, 7, "", Silent) != ncclSuccess) Fail("init failed");
  const auto ready = std::chrono::steady_clock::now();

  const char* value = plugin->getEnv(argv[3]);
  if (value == nullptr) Fail(std::string("the plugin does not know ") + argv[3]);
  if (mode == "memory") {
    std::cout << static_cast<double>(SealedMappingSize(value)) / 1024 << '\n';
  } else {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    std::cout << std::fixed << Milliseconds(ready - start).count() << ' '
              << Milliseconds(ready - loaded).count() << ' '
              << Milliseconds(ready.time_since_epoch()).count() << ' ' << value << '\n';
  }
  return plugin->finalize();
}
