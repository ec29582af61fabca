#pragma once

#include <span>
#include <string_view>

#include "settings/name_filter.h"

namespace env_vault {

// The entry that lists the names that its layer locks. It is never served.
inline constexpr std::string_view kLockListName = "NCCL_ENV_LOCKED";

// Who reads a name, and how.
enum class Reader {
  kUnknown,
  kNcclText,     // NCCL asks the plugin.
  kNcclInteger,  // NCCL asks the plugin, and gives the value to strtoll.
  kNcclEarly,    // NCCL reads it for its log, before it loads the plugin.
  kThisPlugin,   // The plugin reads it as a setting, before the secret.
  kLateGetenv,   // RCCL, or a plugin that the host loads after ours, reads it with getenv alone.
  kFabric,       // libfabric or libibverbs reads it once: for MPI before NCCL starts, or for a net
                 // plugin after.
  kTransport,    // UCX, UCC or NVSHMEM reads it, usually before NCCL starts.
  kProcess,      // Something reads it with getenv before NCCL starts.
};

inline bool AsksThePlugin(Reader reader) {
  return reader == Reader::kNcclText || reader == Reader::kNcclInteger;
}

inline bool ReadsBeforePlugins(Reader reader) {
  return reader == Reader::kTransport || reader == Reader::kProcess;
}

// What comes of ranks that differ in a name.
enum class Agreement {
  kOwn,    // Nothing: it belongs to a node or a process.
  kAlike,  // Nothing that is known to break a job.
  kLocal,  // The job may break if they are on one node.
  kEqual,  // The job may break.
};

struct Parameter {
  std::string_view name;
  Reader reader;
  bool is_librarys;  // NCCL or RCCL itself has the name.
  Agreement agreement;
  bool is_compared;             // Ranks that differ in it stop.
  std::string_view value_rule;  // A grammar's name, a range, or nothing.
  std::string_view as_unset;    // The integers that mean the same as none, with commas.
  std::string_view pair_rules;
};

// Gives the rows of parameters.tsv, in the order of their names.
std::span<const Parameter> Parameters();

// Gives null if `name` is no parameter.
const Parameter* FindParameter(std::string_view name);

Reader ReaderOf(std::string_view name);
Agreement AgreementOn(std::string_view name);
inline bool RanksMustAgree(std::string_view name) { return AgreementOn(name) == Agreement::kEqual; }

// Says whether MPI's launchers set names like it, each rank's differently.
bool IsOfMpiLauncher(std::string_view name);

// Says whether `name` starts as those of NCCL and RCCL do.
bool HasNcclPrefix(std::string_view name);

// A tuning name is put into the environment. Any other is private, and stays in the table.
bool IsKnownTuning(std::string_view name);
bool IsTuning(std::string_view name, const ExportList& list);

// Plain `env` and `exec` pass on more, since no plugin will serve it.
bool IsPassedWithoutPlugin(std::string_view name, const ExportList& list);

// Says whether records and differences may show the value. One of several lines is never public,
// since a stray quote in a file makes the next entries part of it. Nor is a credential.
bool IsPublic(std::string_view name, std::string_view value);

}  // namespace env_vault
