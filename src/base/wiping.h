#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

// All memory that may hold a token or a value comes from here, and is wiped when it is given back.
// The one exception is the plugin's table, which has pages of its own.
namespace env_vault {

// The libraries' realloc and free, for any memory that malloc gave.
void* ReallocateWiping(void* old, size_t size);
void WipeAndFree(void* memory);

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

// Text that is wiped when it is freed. Unlike std::string, it keeps no short text inline, where the
// allocator could not wipe it, and it never converts to plain text by accident.
class WipedText {
 public:
  WipedText() = default;
  explicit WipedText(std::string_view text) { Append(text); }

  WipedText& Append(std::string_view text);
  WipedText& Append(char byte) { return Append({&byte, 1}); }
  void Resize(size_t size);

  bool empty() const { return size() == 0; }
  size_t size() const { return bytes_.empty() ? 0 : bytes_.size() - 1; }
  char* data() { return bytes_.data(); }
  const char* c_str() const { return bytes_.empty() ? "" : bytes_.data(); }
  std::string_view view() const { return {c_str(), size()}; }

  // RapidJSON's interface for an output stream.
  using Ch = char;
  void Put(char byte) { Append(byte); }
  void Flush() {}

 private:
  std::vector<char, WipingAllocator<char>> bytes_;  // Empty, or the text and a NUL.
};

}  // namespace env_vault
