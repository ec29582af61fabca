#include "compare/cumem.h"

#include <dlfcn.h>

#include "secret/meaning.h"

namespace env_vault {
namespace {

constexpr int kAutomatic = -2;
constexpr int kOldestDriver = 12000;
constexpr int kVirtualMemoryAttribute = 102;

// NCCL keeps only an int of the number.
int WishIn(const char* value) {
  if (value == nullptr) return kAutomatic;
  return static_cast<int>(
      MeaningOfInteger(*FindParameter(kCuMemName), value, false).value_or(kAutomatic));
}

template <typename... Arguments>
bool CallDriver(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  return function != nullptr && function(arguments...) == 0;
}

// NCCL asks this of the GPU that was current when it started. That cannot be known here, so all
// must pass.
bool AllGpusSupportCuMem(void* driver) {
  int version = 0;
  int count = 0;
  if (!CallDriver(driver, "cuDriverGetVersion", &version) || version < kOldestDriver ||
      !CallDriver(driver, "cuDeviceGetCount", &count))
    return false;
  for (int index = 0; index < count; ++index) {
    int gpu = 0;
    int is_supported = 0;
    if (!CallDriver(driver, "cuDeviceGet", &gpu, index) ||
        !CallDriver(driver, "cuDeviceGetAttribute", &is_supported, kVirtualMemoryAttribute, gpu) ||
        is_supported == 0)
      return false;
  }
  return count > 0;
}

}  // namespace

bool TurnsCuMemOff(const char* value) {
  const int wish = WishIn(value);
  return wish <= 0 && wish != kAutomatic;
}

bool IsSureToUseCuMem(const char* value) {
  if (const int wish = WishIn(value); wish != kAutomatic) return wish > 0;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const bool is_supported = driver != nullptr && AllGpusSupportCuMem(driver);
  if (driver != nullptr) dlclose(driver);
  dlerror();  // The host's next check must not find a failure of ours.
  return is_supported;
}

}  // namespace env_vault
