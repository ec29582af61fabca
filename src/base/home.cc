#include "base/home.h"

#include <pwd.h>
#include <unistd.h>

#include "base/file.h"

namespace env_vault {

std::string DatabaseHome() {
  passwd entry{};
  passwd* user = nullptr;
  std::string strings(16 << 10, '\0');
  ThrowIfOutOfDescriptors(getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &user));
  return user == nullptr ? "" : user->pw_dir;
}

}  // namespace env_vault
