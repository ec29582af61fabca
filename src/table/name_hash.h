#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>

namespace env_vault {

// Nearly every parameter name has 8 to 32 bytes. Four overlapping words cover those with no loop
// and no call, which std::hash needs and which would be half of a look-up's time.
inline size_t HashName(std::string_view name) {
  if (name.size() < 8 || name.size() > 32) return std::hash<std::string_view>()(name);
  const auto word = [name](size_t offset, uint64_t salt) {
    uint64_t bytes = 0;
    memcpy(&bytes, name.data() + std::min(offset, name.size() - 8), sizeof(bytes));
    return bytes ^ salt;
  };
  const auto fold = [](uint64_t left, uint64_t right) {
    const __uint128_t product = static_cast<__uint128_t>(left) * right;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  // The salts are digits of pi.
  return fold(word(0, 0x243f6a8885a308d3), word(8, 0x13198a2e03707344)) ^
         fold(word(16, 0xa4093822299f31d0), word(24, 0x082efa98ec4e6c89));
}

}  // namespace env_vault
