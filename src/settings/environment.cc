#include "settings/environment.h"

#include <unistd.h>

#include "base/file.h"
#include "base/http/url.h"
#include "base/text.h"

namespace env_vault {
namespace {

void Add(std::string_view assignment, Environment& environment) {
  const size_t equals = assignment.find('=');
  // No variable can hold a NUL, but packed text can spell one.
  if (equals != std::string_view::npos && assignment.find('\0') == std::string_view::npos)
    environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
}

}  // namespace

Environment CopyProcessEnvironment(std::string_view first) {
  Environment environment;
  const std::string start = first.empty() ? "" : Concat(first, "=");
  // After clearenv, `environ` itself is null.
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (!environment.empty() || std::string_view(*variable).starts_with(start))
      Add(*variable, environment);
  }
  return environment;
}

Result<Environment> EnvironmentAtStart(int64_t pid) {
  const std::string path = Concat("/proc/", pid, "/environ");
  const Result<WipedText> text = ReadFile(path, kMaxEnvironBytes);
  if (!text.ok()) return BadSetting(Concat("cannot read ", path, ": ", text.error().message));
  Environment environment;
  for (const std::string_view assignment : Split(text->view(), '\0')) Add(assignment, environment);
  return environment;
}

std::optional<std::string_view> FindVariable(const Environment& environment,
                                             std::string_view name) {
  const auto found = environment.find(std::string(name));
  if (found == environment.end()) return std::nullopt;
  return found->second;
}

std::string_view TextOf(const Environment& environment, std::string_view name) {
  return Trim(FindVariable(environment, name).value_or(""));
}

std::string Pack(const Environment& variables) {
  std::vector<std::string> items;
  for (const auto& [name, value] : variables)
    items.push_back(Concat(name, "=", PercentEncode(value)));
  return Join(items, ",");
}

Environment Unpack(std::string_view text) {
  Environment variables;
  for (const std::string_view item : Split(text, ',')) Add(PercentDecode(item), variables);
  return variables;
}

}  // namespace env_vault
