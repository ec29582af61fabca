#include "base/folder.h"

#include <dirent.h>

#include <memory>

#include "base/file.h"

namespace env_vault {

Result<std::vector<std::string>> ListFolder(const std::string& path, int parent) {
  const int descriptor = openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return LastSystemError();
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(fdopendir(descriptor), closedir);
  if (!folder) {
    const FileDescriptor unowned(descriptor);
    return LastSystemError();
  }
  std::vector<std::string> names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

}  // namespace env_vault
