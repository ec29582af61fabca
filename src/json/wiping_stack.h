#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/secret.h"

namespace env_vault {

// RapidJSON's allocator concept. Its parse stack holds decoded secrets, so memory is wiped when it
// is given back. RapidJSON does not check for null, so a lack of memory throws.
class WipingStackAllocator {
 public:
  static constexpr bool kNeedFree = true;

  static void* Malloc(size_t size) {
    char* block = WipingAllocator<char>().allocate(kHeaderBytes + size);
    memcpy(block, &size, sizeof(size));
    return block + kHeaderBytes;
  }

  static void* Realloc(void* old, size_t old_size, size_t size) {
    void* fresh = Malloc(size);
    if (old != nullptr) memcpy(fresh, old, std::min(old_size, size));
    Free(old);
    return fresh;
  }

  static void Free(void* memory) {
    if (memory == nullptr) return;
    char* block = static_cast<char*>(memory) - kHeaderBytes;
    size_t size = 0;
    memcpy(&size, block, sizeof(size));
    WipingAllocator<char>().deallocate(block, kHeaderBytes + size);
  }

 private:
  // Free is not told the size, so each block starts with it.
  static constexpr size_t kHeaderBytes = alignof(std::max_align_t);
};

}  // namespace env_vault
