#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/library.h"
#include "parameters/parameters.h"
#include "settings/settings.h"
#include "snapshot/snapshot.h"

// Resolve alone decides what a job gets. It is pure, and the plugin and every command only read
// its answers, so they cannot disagree.
namespace env_vault {

// This is what is known of where the job runs.
struct Node {
  Library library = Library::kUnknown;
  bool has_default_net_plugin = false;  // The host finds one with NCCL_NET_PLUGIN unset.
  std::set<std::string> set_by_next;    // The init of the NEXT plugin wrote these variables.
};

// Says how a name's entry stands to a different value, or to none, in the environment.
enum class Conflict {
  kNone,
  kSecretWins,
  kEnvironmentWins,
  kTooLate,  // The name is read before the secret is, so only the environment counts.
};

// Says whether an entry is put into an environment, or else why not.
enum class Export { kYes, kSetting, kNotListed, kBadName, kEnvironmentWins };

// An answer is all that is decided about one name of the secret.
struct Answer {
  const Entry* entry;  // It is from the first layer that has the name.
  Reader reader;

  // The job runs with this value. It has none if the entry comes too late for an unset name.
  std::optional<std::string_view> value;
  // The first origin gives that value, and overrules the others. A null is the environment.
  std::vector<const Layer*> origins;
  Conflict conflict;

  std::string_view served;  // getEnv answers this,
  bool yields;              // unless it yields and the live environment has the name.
  Export by_plugin;         // This is what NCCL_ENV_VAULT_EXPORT does in init.
  Export by_command;        // This is what `nccl-vault env` and `exec` do.
  bool reaches_reader;      // With the plugin alone, whoever reads the name can see the entry.
};

// Gives an answer for each name, in the order of the layers. The answers point into the arguments.
// `environment` is as it was before the NEXT plugin started.
std::vector<Answer> Resolve(const Snapshot& snapshot, const Settings& settings,
                            const Environment& environment, const Node& node = {});

}  // namespace env_vault
