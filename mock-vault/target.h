#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace mock_vault {

// A request's target, decoded.
struct Target {
  std::string path;
  std::map<std::string, std::string> query;
};

// Empty if a percent escape is malformed.
std::optional<Target> ParseTarget(std::string_view text);

}  // namespace mock_vault
