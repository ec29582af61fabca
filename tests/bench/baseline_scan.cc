// The baseline for look-ups: a plugin that scans its entries with strcmp, as the reference JSON
// plugin does. It keeps them packed, so that it loses to the scan alone and not to the cache.

#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "nccl/env_v2.h"

namespace {

std::vector<std::pair<std::string, std::string>> entries;

ncclResult_t Init(uint8_t, uint8_t, uint8_t, const char*, ncclDebugLogger_t) { return ncclSuccess; }

ncclResult_t Finalize() {
  entries.clear();
  return ncclSuccess;
}

const char* GetEnv(const char* name) {
  for (const auto& [key, value] : entries) {
    if (strcmp(key.c_str(), name) == 0) return value.c_str();
  }
  return getenv(name);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" void AddEntry(const char* name, const char* value) { entries.emplace_back(name, value); }
extern "C" const ncclEnv_v2_t ncclEnvPlugin_v2 = {"baselineScan", Init, Finalize, GetEnv};
#pragma GCC visibility pop
