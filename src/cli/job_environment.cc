#include "cli/job_environment.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr size_t kMaxConfFileBytes = 4 << 20;

auto Assigns(std::string_view name) {
  return [prefix = Concat(name, "=")](const std::string& text) { return text.starts_with(prefix); };
}

}  // namespace

JobEnvironment::JobEnvironment() {
  for (char** variable = environ; *variable != nullptr; ++variable) {
    assignments_.emplace_back(*variable);
  }
  // NCCL takes the home folder from the user database, not from HOME.
  if (const std::string named(view().Find("NCCL_CONF_FILE").value_or("")); !named.empty()) {
    AddConfFile(named);
  } else if (const passwd* user = getpwuid(getuid())) {
    AddConfFile(Concat(user->pw_dir, "/.nccl.conf"));
  }
  AddConfFile("/etc/nccl.conf");
}

// Exactly as NCCL reads it, quirks included, or `check` would pass what a job then fails: nothing
// is trimmed or unquoted, and a name that is already set keeps its value.
void JobEnvironment::AddConfFile(const std::string& path) {
  const Result<Secret> text = ReadFile(path, kMaxConfFileBytes);
  if (!text.ok()) return;
  for (std::string_view line : Split(text->view(), '\n')) {
    line = line.substr(0, line.find('\0'));
    const size_t equals = line.find('=');
    if (line.starts_with('#') || equals == 0 || equals == std::string_view::npos) continue;
    const std::string_view name = line.substr(0, std::min(equals, kMaxConfBytes));
    if (std::none_of(assignments_.begin(), assignments_.end(), Assigns(name))) {
      assignments_.push_back(Concat(name, "=", line.substr(equals + 1, kMaxConfBytes)));
    }
  }
}

void JobEnvironment::Unset(std::string_view name) { std::erase_if(assignments_, Assigns(name)); }

Environment JobEnvironment::view() const { return Environment(PointersTo(assignments_).data()); }

}  // namespace env_vault
