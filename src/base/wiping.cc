#include "base/wiping.h"

#include <malloc.h>

namespace env_vault {

// realloc itself may move a block and leave the old one as it was.
void* ReallocateWiping(void* old, size_t size) {
  const size_t capacity = malloc_usable_size(old);
  if (old != nullptr && size <= capacity) return old;
  void* fresh = malloc(size);
  if (old == nullptr || fresh == nullptr) return fresh;
  memcpy(fresh, old, capacity);
  WipeAndFree(old);
  return fresh;
}

void WipeAndFree(void* memory) {
  if (memory == nullptr) return;
  explicit_bzero(memory, malloc_usable_size(memory));
  free(memory);
}

WipedText& WipedText::Append(std::string_view text) {
  if (text.empty()) return *this;
  const size_t start = size();
  Resize(start + text.size());
  memcpy(data() + start, text.data(), text.size());
  return *this;
}

// Inlined, it draws a false warning of an overflow from GCC 12.
[[gnu::noinline]] void WipedText::Resize(size_t size) {
  bytes_.resize(size + 1);
  bytes_[size] = '\0';
}

}  // namespace env_vault
