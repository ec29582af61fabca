#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "support/process.h"

namespace test_support {

inline constexpr char kLibraryDir[] = BUILD_DIR "/lib";
inline constexpr char kPlugin[] = BUILD_DIR "/lib/libnccl-env-vault.so";
inline constexpr char kPluginHost[] = BUILD_DIR "/bin/plugin-host";
inline constexpr char kNcclHost[] = BUILD_DIR "/bin/nccl-host";
inline constexpr char kOtherPlugin[] = BUILD_DIR "/lib/libnccl-env-other.so";
inline constexpr char kOtherPluginV2[] = BUILD_DIR "/lib/libnccl-env-other-v2.so";
inline constexpr char kRcclStandIn[] = BUILD_DIR "/lib/librccl-stand-in.so";
inline constexpr char kGuard[] = "/nccl-env-vault-was-not-loaded";

// What one life of the plugin in a fresh process gave.
struct PluginRun {
  int init = -1;    // The ncclResult_t of init.
  Env values;       // The asked names that getEnv found.
  std::string log;  // The logger's lines and stderr.
};

std::ostream& operator<<(std::ostream& out, const PluginRun& run);

// The command that runs init, getEnv on each name, and finalize.
std::vector<std::string> PluginCommand(const std::vector<std::string>& names);

// Reads the output of plugin-host. Throws if the host crashed.
PluginRun ParsePluginRun(const Finished& host);

PluginRun RunPlugin(const Env& env, const std::vector<std::string>& names = {});

// Starts `count` hosts before it waits for any.
std::vector<PluginRun> RunPluginsTogether(int count, const Env& env,
                                          const std::vector<std::string>& names);

// Has `count` hosts exit during init, in a `way` of exiting-host's. Throws if one crashed, hung or
// ended with another status. Gives how many of the exits came before init had returned.
int ExitDuringInit(const std::string& plugin, const std::string& way, bool own_openssl, int count,
                   const Env& env);

// The core file of a host that aborts after init. Nothing if this machine writes cores elsewhere
// than to the working folder.
std::optional<std::string> CoreAfterInit(const std::string& plugin, const Env& env);

}  // namespace test_support
