#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace env_vault {

template <typename T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <typename U>
  explicit WipingAllocator(const WipingAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    explicit_bzero(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

// Bytes that are wiped whenever their memory is given back. Unlike std::string it keeps no short
// text inline, where the allocator could not wipe it, and it does not convert to text by accident.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string_view text) { Append(text); }

  Secret& Append(std::string_view text);
  Secret& Append(char byte) { return Append({&byte, 1}); }
  void Resize(size_t size);

  bool empty() const { return size() == 0; }
  size_t size() const { return bytes_.empty() ? 0 : bytes_.size() - 1; }
  char* data() { return bytes_.data(); }
  const char* c_str() const { return bytes_.empty() ? "" : bytes_.data(); }
  std::string_view view() const { return {c_str(), size()}; }

 private:
  std::vector<char, WipingAllocator<char>> bytes_;  // Empty, or the text and a NUL.
};

}  // namespace env_vault
