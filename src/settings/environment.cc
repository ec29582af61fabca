#include "settings/environment.h"

#include <unistd.h>

namespace env_vault {

Environment CopyProcessEnvironment() {
  Environment environment;
  // After clearenv, `environ` itself is null.
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const std::string_view assignment = *variable;
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return environment;
}

std::optional<std::string_view> FindVariable(const Environment& environment,
                                             std::string_view name) {
  const auto found = environment.find(std::string(name));
  if (found == environment.end()) return std::nullopt;
  return found->second;
}

}  // namespace env_vault
