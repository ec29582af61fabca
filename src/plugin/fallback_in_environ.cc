#include "plugin/fallback_in_environ.h"

#include <unistd.h>

#include <algorithm>

#include "parameters/parameters.h"
#include "settings/settings.h"

namespace env_vault {

// The library sets only the names that are unset, line by line, and setenv puts a new name last. So
// what was set before it read its files stands before NCCL_ENV_VAULT_FALLBACK, whatever its value.
Environment FallbackInEnviron(const ConfFiles& files) {
  Environment lines = CopyProcessEnvironment(kFallbackName);
  if (lines.empty()) return lines;
  const std::string versions = lines.at(kFallbackName);
  // That order says nothing of inherited variables, since shells sort them anew.
  const Result<Environment> at_start = EnvironmentAtStart(getpid());
  const auto is_inherited = [&](const std::string& name, const std::string& value) {
    return at_start.ok() && FindVariable(*at_start, name) == value;
  };
  // A refresh may have come between the library's read of the file and ours.
  const bool is_replaced = FindVariable(files.fallback, kFallbackName) != versions &&
                           !is_inherited(kFallbackName, versions);
  std::erase_if(lines, [&](const auto& line) {
    const std::string& name = line.first;
    const std::string& value = line.second;
    const auto has_it = [&](const Environment& file) { return FindVariable(file, name) == value; };
    const bool is_fallback = has_it(files.fallback) || (is_replaced && IsKnownTuning(name));
    return !is_fallback || is_inherited(name, value) || std::ranges::any_of(files.contents, has_it);
  });
  lines[kFallbackName] = versions;
  return lines;
}

}  // namespace env_vault
