#include "cli/conf_files.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxConfFileBytes = 4 << 20;

// This reads exactly as NCCL does, or `check` would pass what a job then fails. Nothing is trimmed
// or unquoted, and a name that is already set keeps its value.
void AddConfFile(const std::string& path, Environment& environment) {
  const Result<WipedText> text = ReadFile(path, kMaxConfFileBytes);
  if (!text.ok()) return;
  for (std::string_view line : Split(text->view(), '\n')) {
    line = line.substr(0, line.find('\0'));
    const size_t equals = line.find('=');
    if (line.starts_with('#') || equals == 0 || equals == std::string_view::npos) continue;
    environment.emplace(line.substr(0, std::min(equals, kMaxConfBytes)),
                        line.substr(equals + 1, kMaxConfBytes));
  }
}

}  // namespace

Environment EnvironmentWithConfFiles() {
  Environment environment = CopyProcessEnvironment();
  // NCCL takes the home folder from the user database, not from HOME.
  if (const std::string named(FindVariable(environment, "NCCL_CONF_FILE").value_or(""));
      !named.empty()) {
    AddConfFile(named, environment);
  } else if (const passwd* user = getpwuid(getuid())) {
    AddConfFile(Concat(user->pw_dir, "/.nccl.conf"), environment);
  }
  AddConfFile("/etc/nccl.conf", environment);
  return environment;
}

}  // namespace env_vault
