// Has the plugin compiled in, with libcurl and OpenSSL set up as in the packages. The linker sends
// our own calls of free through the function below. Prints how many blocks it saw.

#include <malloc.h>

#include <algorithm>
#include <atomic>

#include "host/loaded_plugin.h"

using test_support::Check;

static std::atomic<long> freed_blocks = 0;

extern "C" const ncclEnv_v2_t ncclEnvPlugin_v2;
extern "C" void __real_free(void* memory);

extern "C" void __wrap_free(void* memory) {
  const auto* bytes = static_cast<const char*>(memory);
  Check(std::all_of(bytes, bytes + malloc_usable_size(memory), std::logical_not()),
        "a block is wiped before it is freed");
  ++freed_blocks;
  __real_free(memory);
}

int main() {
  Check(ncclEnvPlugin_v2.init(2, 30, 7, "", nullptr) == ncclSuccess, "init succeeds");
  Check(ncclEnvPlugin_v2.getEnv("NCCL_ALGO") != nullptr, "the secret is served");
  printf("%ld\n", freed_blocks.load());
}
