#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/library.h"
#include "nccl/env_v1.h"
#include "nccl/env_v2.h"

namespace env_vault {

inline constexpr char kOurPluginName[] = "ncclEnvVault";
inline constexpr char kOurPluginFile[] = "libnccl-env-vault.so";

// Gives the names that `library` tries, in order, for this value of NCCL_ENV_PLUGIN, or of the
// variable for another `kind` of plugin.
std::vector<std::string> PluginFileNames(std::string_view setting, Library library,
                                         std::string_view kind = "env");

// The outcome of opening an env plugin, which stays loaded for good.
struct EnvPlugin {
  std::string path;   // Empty if no file could be opened.
  std::string error;  // Why not; empty if there was no such file.
  std::string name;   // Empty if the file is no env plugin.
  const ncclEnv_v2_t* v2 = nullptr;
  const ncclEnv_v1_t* v1 = nullptr;
};

// Quotes the name or path of a plugin, with the care of QuotedPath.
std::string QuotedPlugin(std::string_view setting);

// Opens it as the host would. That runs its constructors, but not its init.
EnvPlugin OpenEnvPlugin(std::string_view setting, Library library);

// Says why `plugin` cannot be the one of NCCL_ENV_VAULT_NEXT, or nothing if it can.
std::string WhyNotNext(std::string_view setting, const EnvPlugin& plugin);

// Gives the file that dlopen settled on.
std::string PathOfLibrary(void* handle);

}  // namespace env_vault
