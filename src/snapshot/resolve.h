#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/library.h"
#include "parameters/parameters.h"
#include "settings/settings.h"
#include "snapshot/selection.h"

// Resolve alone decides what a job gets. It is pure, and the plugin and every command only read
// its answers, so they cannot disagree.
namespace env_vault {

// This is what is known of where the job runs.
struct Node {
  Facts facts;  // These are the ones that the secret uses, as the node gives them.
  Library library = Library::kUnknown;
  std::string version;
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

// An answer is all that is decided about one name that the secret gives or locks.
struct Answer {
  std::string name;
  const Entry* entry;  // This is the secret's choice. There is none if the name is locked to unset.
  const Layer* lock;
  Reader reader;

  // The job runs with this value, or with the name unset.
  std::optional<std::string_view> value;
  // The first origin gives that value, and overrules the others. A null is the environment.
  std::vector<const Layer*> origins;
  Conflict conflict;

  // getEnv answers this, unless it yields and the live environment has the name.
  std::optional<std::string_view> served;
  bool yields;

  // Exporting a name that has no entry removes it.
  Export by_plugin;     // This is what NCCL_ENV_VAULT_EXPORT does in init.
  Export by_command;    // This is what `nccl-vault env` and `exec` do.
  bool lock_overrules;  // The environment has another value than the lock.
  bool reaches_reader;  // With the plugin alone, whoever reads the name sees the secret's choice.
};

// Gives "secret/nccl@7", or for null "environment".
std::string DescribeOrigin(const Layer* origin);

struct Resolution {
  std::vector<Answer> answers;  // They are in the order of the layers.
  std::vector<Lock> locks;      // Any name that these cover, and that has no entry, is unset.
  Facts facts;                  // The secret's conditions were held against these.
  std::vector<std::string> warnings;
  // With no library known, these are the answers that some version of one might get instead.
  std::vector<Answer> by_version;

  size_t CountEntries() const { return std::ranges::count_if(answers, &Answer::entry); }
};

// The result points into the snapshot and `environment`, which is as it was before the NEXT plugin
// started. Only a tie fails.
Result<Resolution> Resolve(const Snapshot& snapshot, const Settings& settings,
                           const Environment& environment, const Node& node = {});

// This is a parameter that the secret neither gives nor locks, and that is set all the same.
struct OutsideAnswer {
  std::string_view name;
  std::string_view value;
  bool from_next;
};

// Gives those parameters; after a failure, with an empty `resolution`, all that are set. If a NEXT
// plugin stands in for getenv, `next` has what it answers. The result points into the arguments.
std::vector<OutsideAnswer> AnswerOtherParameters(const Resolution& resolution,
                                                 const Environment& environment,
                                                 const Environment* next = nullptr);

// Gives the one warning about locks, for the answers that `takes_effect`; or nothing.
std::string WarnOfLocks(const std::vector<Answer>& answers, bool (*takes_effect)(const Answer&));

}  // namespace env_vault
