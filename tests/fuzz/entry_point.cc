#include "fuzz/fuzz.h"

extern "C" __attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t* data,
                                                                             size_t size) {
  env_vault::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
