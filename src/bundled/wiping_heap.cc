#include "bundled/wiping_heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace env_vault {
namespace {

// OpenSSL starts with thousands of small blocks that it keeps. On a new thread malloc pays a system
// call and a page fault for each page of them, so the first come from pages that are mapped in one
// go. Those are handed out in order, each after its size, and never reused.
constexpr size_t kPoolBytes = 1 << 20;
constexpr size_t kLargestPooled = 1024;
constexpr size_t kSizeBytes = alignof(std::max_align_t);

constinit char* pool = nullptr;
constinit std::atomic<size_t> pool_used = 0;

bool IsPooled(const void* memory) {
  return pool != nullptr &&
         reinterpret_cast<uintptr_t>(memory) - reinterpret_cast<uintptr_t>(pool) < kPoolBytes;
}

size_t CapacityOf(void* memory) {
  if (!IsPooled(memory)) return malloc_usable_size(memory);
  size_t capacity = 0;
  memcpy(&capacity, static_cast<char*>(memory) - kSizeBytes, sizeof(capacity));
  return capacity;
}

}  // namespace

void StartWipingHeap() {
  void* pages = mmap(nullptr, kPoolBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages != MAP_FAILED) pool = static_cast<char*>(pages);
}

void* Allocate(size_t size) {
  if (pool == nullptr || size > kLargestPooled) return malloc(size);
  const size_t capacity = (size + kSizeBytes - 1) / kSizeBytes * kSizeBytes;
  const size_t start = pool_used.fetch_add(kSizeBytes + capacity, std::memory_order_relaxed);
  if (start + kSizeBytes + capacity >= kPoolBytes) return malloc(size);
  memcpy(pool + start, &capacity, sizeof(capacity));
  return pool + start + kSizeBytes;
}

// Not realloc, which may move a block and leave the old one as it was.
void* Reallocate(void* old, size_t size) {
  if (old == nullptr) return Allocate(size);
  const size_t capacity = CapacityOf(old);
  if (size <= capacity) return old;
  void* fresh = Allocate(size);
  if (fresh == nullptr) return nullptr;
  memcpy(fresh, old, capacity);
  WipeAndFree(old);
  return fresh;
}

void WipeAndFree(void* memory) {
  if (memory == nullptr) return;
  explicit_bzero(memory, CapacityOf(memory));
  if (!IsPooled(memory)) free(memory);
}

}  // namespace env_vault
