#include "source/vault/kv_layout.h"

#include "base/text.h"

namespace env_vault {

std::string FullPath(const KvSettings& settings, std::string_view path) {
  return settings.mount.empty() ? std::string(path) : Concat(settings.mount, "/", path);
}

KvMount GuessMount(const KvSettings& settings, std::string_view full_path) {
  const std::string first_segment(full_path.substr(0, full_path.find('/')));
  return {settings.mount.empty() ? first_segment : settings.mount, settings.version == 1 ? 1 : 2};
}

bool Holds(const KvMount& mount, std::string_view full_path) {
  return full_path.starts_with(mount.path + "/");
}

std::optional<KvMount> ReadMount(const Json& reply, std::string_view full_path) {
  const Json& data = reply["data"];
  KvMount mount{std::string(Trim(data["path"].AsString(), "/")),
                data["options"]["version"].AsString() == "2" ? 2 : 1};
  // A path may start with a namespace, which the reply leaves out.
  const size_t start = Concat("/", full_path).find(Concat("/", mount.path, "/"));
  if (start == std::string::npos) return std::nullopt;
  mount.path.insert(0, full_path.substr(0, start));
  return mount;
}

KvLocation Locate(const KvMount& mount, std::string_view full_path, bool accept_api_form) {
  const std::string_view name = full_path.substr(mount.path.size() + 1);
  if (mount.version == 1 || (accept_api_form && name.starts_with("data/"))) {
    return {std::string(full_path), mount.version};
  }
  return {Concat(mount.path, "/data/", name), mount.version};
}

}  // namespace env_vault
