#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace env_vault {

// A view of a NULL-terminated array of NAME=value strings, such as `environ`.
class Environment {
 public:
  struct Variable {
    std::string_view name;
    std::string_view value;
  };

  explicit Environment(const char* const* assignments);

  const std::vector<Variable>& variables() const { return variables_; }
  std::optional<std::string_view> Find(std::string_view name) const;

 private:
  std::vector<Variable> variables_;
};

}  // namespace env_vault
