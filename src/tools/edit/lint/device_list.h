#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace env_vault {

// A list such as ^=mlx5_0:1,mlx5_1, as NCCL reads it.
struct DeviceList {
  explicit DeviceList(std::string_view text) : excludes(text.starts_with('^')) {
    text.remove_prefix(excludes ? 1 : 0);
    is_exact = text.starts_with('=');
    items = Split(text.substr(is_exact ? 1 : 0), ',');
  }

  bool Matches(std::string_view item, std::string_view device) const {
    const std::string_view name = item.substr(0, item.find(':'));
    return is_exact ? device == name : device.starts_with(name);
  }

  bool Takes(std::string_view device) const {
    return excludes != std::ranges::any_of(items, [&](auto item) { return Matches(item, device); });
  }

  // Says whether one name also takes a longer one of the list, and so others that are not listed.
  bool HasPrefixOfAnother() const {
    return !is_exact && std::ranges::any_of(items, [&](std::string_view item) {
      return std::ranges::any_of(items, [&](std::string_view other) {
        const std::string_view device = other.substr(0, other.find(':'));
        return device != item.substr(0, item.find(':')) && Matches(item, device);
      });
    });
  }

  bool excludes;
  bool is_exact = false;
  std::vector<std::string_view> items;
};

}  // namespace env_vault
