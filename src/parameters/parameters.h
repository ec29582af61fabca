#pragma once

#include <span>
#include <string_view>

namespace env_vault {

// Says who reads a name, and how.
enum class Reader {
  kUnknown,
  kNcclText,     // NCCL asks the plugin.
  kNcclInteger,  // NCCL asks the plugin, and gives the value to strtoll.
  kNcclEarly,    // NCCL fixes it before it loads the plugin.
  kThisPlugin,   // It is a setting, which the plugin reads before the secret.
  kLateGetenv,   // RCCL, or a plugin that the host loads after ours, reads it with getenv alone.
  kProcess,      // Something reads it with getenv before NCCL starts.
};

inline bool AsksThePlugin(Reader reader) {
  return reader == Reader::kNcclText || reader == Reader::kNcclInteger;
}

inline bool ReadsBeforePlugins(Reader reader) {
  return reader == Reader::kNcclEarly || reader == Reader::kProcess;
}

// Whoever else reads a parameter does so with plain getenv, after the plugin's init.
struct Parameter {
  std::string_view name;
  Reader reader;
  bool also_rccl;
  bool also_net_plugins;
  bool ranks_must_agree;
  std::string_view value_rule;  // It is a grammar's name or a range, or is empty.
};

// Gives the rows of parameters.tsv, in the order of their names.
std::span<const Parameter> Parameters();

// Gives null if `name` is no parameter.
const Parameter* FindParameter(std::string_view name);

Reader ReaderOf(std::string_view name);
bool RanksMustAgree(std::string_view name);

// Says whether the value is one that NCCL prints itself. Every other value is secret. So is one of
// several lines, since a stray quote in a file makes the next entries part of it.
bool IsPublic(std::string_view name, std::string_view value);

// These say what the word `auto` of NCCL_ENV_VAULT_EXPORT covers: in init, and in `env` and `exec`.
bool AutoExports(std::string_view name);
bool AutoPasses(std::string_view name);

// Says whether `env` and `exec` pass `name` on when NCCL_ENV_VAULT_EXPORT is not set.
bool PassedByDefault(std::string_view name);

}  // namespace env_vault
