#include "vault/kv_layout.h"

#include "base/text.h"

namespace env_vault {

KvMount GuessMount(const KvSettings& settings, std::string_view full_path) {
  const std::string first_segment(full_path.substr(0, full_path.find('/')));
  return {settings.mount.empty() ? first_segment : settings.mount, settings.version == 1 ? 1 : 2};
}

bool Holds(const KvMount& mount, std::string_view full_path) {
  return full_path.starts_with(mount.path + "/");
}

std::optional<KvMount> ReadMount(const Json& reply, std::string_view full_path) {
  const Json& data = reply["data"];
  const int version = data["options"]["version"].AsString() == "2" ? 2 : 1;
  const std::string named(Trim(data["path"].AsString(), "/"));
  // The reply may start with the namespace that we are in, which the path leaves out.
  for (size_t start = 0, slash = 0; slash != std::string::npos; start = slash + 1) {
    if (const KvMount mount{named.substr(start), version}; Holds(mount, full_path)) return mount;
    slash = named.find('/', start);
  }
  // Or the path starts with a namespace that the reply leaves out.
  const size_t slash = full_path.find(Concat("/", named, "/"));
  if (slash == std::string::npos) return std::nullopt;
  return KvMount{Concat(full_path.substr(0, slash + 1), named), version};
}

KvLocation Locate(const KvMount& mount, std::string_view full_path, bool accept_api_form) {
  std::string name(full_path);
  if (mount.version == 1) return {name, 1, mount.path, name};
  if (accept_api_form) name = WithoutApiForm(mount.path, name);
  return {Concat(mount.path, "/data", name.substr(mount.path.size())), 2, mount.path, name};
}

}  // namespace env_vault
