#include "settings/environment.h"

namespace env_vault {

Environment::Environment(const char* const* assignments) {
  // After clearenv, `environ` itself is null.
  for (; assignments != nullptr && *assignments != nullptr; ++assignments) {
    const std::string_view assignment = *assignments;
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    variables_.push_back({assignment.substr(0, equals), assignment.substr(equals + 1)});
  }
}

std::optional<std::string_view> Environment::Find(std::string_view name) const {
  for (const Variable& variable : variables_) {
    if (variable.name == name) return variable.value;
  }
  return std::nullopt;
}

}  // namespace env_vault
