// Has the plugin compiled in, and fails each of its allocations in turn: first that one alone,
// then all from that one on. Prints how many there were. The secret must hold MY_KEY=private and
// FI_KEY.

#include <atomic>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <new>

#include "host/loaded_plugin.h"

extern "C" const ncclEnv_v2_t ncclEnvPlugin_v2;

namespace {

using test_support::Check;

std::atomic<long> allocations = 0;
std::atomic<long> first_failure = -1;
std::atomic<long> last_failure = -1;
int warnings = 0;

// A record that is lost has a warning of its own, whatever else happens.
__attribute__((format(printf, 5, 6))) void CountWarnings(ncclDebugLogLevel level, unsigned long,
                                                         const char*, int, const char* format,
                                                         ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof(line), format, arguments);  // NOLINT(clang-analyzer-valist.Uninitialized)
  va_end(arguments);
  if (level == NCCL_LOG_WARN && strstr(line, "cannot write its record") == nullptr) ++warnings;
}

long OpenDescriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// False once init and finalize need fewer allocations than `first`.
bool FailAllocations(long first, long last, bool cold_cache) {
  if (cold_cache) std::filesystem::remove_all("cache");
  unsetenv("FI_KEY");
  const long descriptors = OpenDescriptors();
  warnings = 0;
  allocations = 0;
  last_failure = last;
  first_failure = first;
  const ncclResult_t result = ncclEnvPlugin_v2.init(2, 30, 7, "", CountWarnings);
  const char* value = ncclEnvPlugin_v2.getEnv("MY_KEY");
  const bool served = value != nullptr && std::string_view(value) == "private";
  const bool exported = getenv("FI_KEY") != nullptr;
  ncclEnvPlugin_v2.finalize();
  first_failure = -1;
  const bool reached = allocations > first;

  if (result == ncclSuccess) {
    Check(served && exported && warnings == 0, "a success gives the whole secret");
  } else {
    Check(reached && value == nullptr && !exported, "a failure applies nothing");
    Check(warnings == 1, "a failure is one line");
  }
  Check(OpenDescriptors() == descriptors, "no descriptor is left open");
  return reached;
}

}  // namespace

void* operator new(size_t size) {
  const long index = allocations++;
  const bool fails = first_failure >= 0 && index >= first_failure && index <= last_failure;
  void* memory = fails ? nullptr : malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](size_t size) { return operator new(size); }
void operator delete(void* memory) noexcept { free(memory); }
void operator delete[](void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { free(memory); }
void operator delete[](void* memory, size_t /*size*/) noexcept { free(memory); }

int main() {
  for (const bool cold_cache : {true, false}) {
    long index = 0;
    while (FailAllocations(index, index, cold_cache))
      FailAllocations(index++, INT32_MAX, cold_cache);
    printf("%ld\n", index);
  }
}
