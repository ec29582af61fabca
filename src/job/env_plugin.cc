#include "job/env_plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

template <typename Abi>
const Abi* FindAbi(void* handle, const char* symbol) {
  const auto* abi = static_cast<const Abi*>(dlsym(handle, symbol));
  dlerror();
  const bool is_whole = abi != nullptr && abi->name != nullptr && abi->init != nullptr &&
                        abi->finalize != nullptr && abi->getEnv != nullptr;
  return is_whole ? abi : nullptr;
}

// dlopen would wait on it for ever.
bool IsFifo(const std::string& file) {
  struct stat status {};
  return Contains(file, "/") && stat(file.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

std::vector<std::string> PluginFileNames(std::string_view setting, Library library,
                                         std::string_view kind) {
  std::vector<std::string> names;
  if (!setting.empty()) names.emplace_back(setting);
  if (Contains(setting, "/") || (setting.starts_with("lib") && setting.ends_with(".so"))) {
    return names;
  }
  const std::string ending = setting.empty() ? ".so" : Concat("-", setting, ".so");
  if (library != Library::kNccl) names.push_back(Concat("librccl-", kind, ending));
  if (library != Library::kRccl) names.push_back(Concat("libnccl-", kind, ending));
  // NCCL is the likelier of the two.
  if (library == Library::kUnknown) std::swap(names.back(), names[names.size() - 2]);
  return names;
}

std::string QuotedPlugin(std::string_view setting) {
  const bool is_short_name = !Contains(setting, "/") && setting.size() <= kLongestShownName;
  return is_short_name ? Quoted(setting) : QuotedPath(setting);
}

EnvPlugin OpenEnvPlugin(std::string_view setting, Library library) {
  if (HoldsCredential(setting)) return {.error = "it holds a token or a key"};
  EnvPlugin plugin;
  for (const std::string& file : PluginFileNames(setting, library)) {
    if (IsFifo(file)) return {.error = "it is a FIFO"};
    if (void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      plugin = {.path = PathOfLibrary(handle),
                .v2 = FindAbi<ncclEnv_v2_t>(handle, "ncclEnvPlugin_v2"),
                .v1 = FindAbi<ncclEnv_v1_t>(handle, "ncclEnvPlugin_v1")};
      if (plugin.v1 != nullptr) plugin.name = plugin.v1->name;
      if (plugin.v2 != nullptr) plugin.name = plugin.v2->name;
      break;
    }
    // A missing dependency gives the same error, but under that library's name.
    const std::string error = dlerror();
    if (!error.starts_with(file + ": ") || !Contains(error, "No such file")) plugin.error = error;
  }
  return plugin;
}

std::string WhyNotNext(std::string_view setting, const EnvPlugin& plugin) {
  const std::string subject = "NCCL_ENV_VAULT_NEXT " + QuotedPlugin(setting);
  if (plugin.name == kOurPluginName) return subject + " is this plugin; name another, or unset it";
  if (!plugin.name.empty()) return "";
  if (!plugin.path.empty()) return subject + " is no env plugin; name one, or unset it";
  if (plugin.error.empty()) return subject + " was not found; give the plugin's absolute path";
  return Concat(subject, " cannot be loaded (", Printable(plugin.error, 400), ")");
}

std::string PathOfLibrary(void* handle) {
  const link_map* map = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

}  // namespace env_vault
