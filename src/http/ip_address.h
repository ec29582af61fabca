#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace env_vault {

class IpAddress {
 public:
  // IPv4, or IPv6 with or without brackets.
  static std::optional<IpAddress> Parse(std::string_view text);

  // `network` is an address, or a range such as 10.0.0.0/8. False if it is neither.
  bool IsIn(std::string_view network) const;

 private:
  std::array<uint8_t, 16> bytes_{};
  int64_t bits_ = 0;
};

}  // namespace env_vault
