#include "plugin/fallback_in_environ.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "secret/parameters.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

// The library reads its files just before it loads the plugin.
bool WasJustWritten(const std::string& path) {
  std::error_code missing;
  const auto written = std::filesystem::last_write_time(path, missing);
  return !missing && decltype(written)::clock::now() - written < std::chrono::seconds(10);
}

}  // namespace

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
  // A refresh may have come between the library's read of the file and ours. Otherwise other
  // versions are from an earlier library, and the program may have set much since.
  const bool is_replaced = FindVariable(files.fallback, kFallbackName) != versions &&
                           !is_inherited(kFallbackName, versions) &&
                           std::ranges::any_of(files.paths, WasJustWritten);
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
