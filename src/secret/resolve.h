#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "secret/parameters.h"
#include "secret/selection.h"
#include "settings/settings.h"

// Resolve alone decides what a job gets, and by which route. It is pure, and the plugin and every
// command only read its answers, so they cannot disagree.
namespace env_vault {

// What is known of where the job runs.
struct Node {
  Facts facts;                  // The library's version, and the facts that the secret uses.
  std::set<Fact> unnamed;       // The facts that the node has, but cannot name.
  bool has_conf_facts = false;  // Whether its conf files give facts too.
};

// A process's variables, by who set them.
struct Variables {
  Environment present;           // What getenv gives.
  Environment own;               // What it would give had there been no hand-over, and no guard.
  std::set<std::string> handed;  // The names that a launcher has set or removed.
  std::set<std::string> chosen;  // The names that the program has set or unset since.
  std::set<std::string> told;    // The names of which a launcher has said all that it overrules.
  bool asks_for_other_data = false;  // Than the launcher read.
};

// Says whether it is the program's choice if this name, which a launcher has set, is missing. Some
// starters take only these to other nodes.
inline bool MayStayUnset(std::string_view name) { return name.starts_with("NCCL_"); }

// Who puts the answers into effect.
enum class Deliverer {
  kPlugin,    // init; also what `show` and `check` foresee.
  kLauncher,  // `exec --plugin` and `env --plugin`, before the program starts.
  kCommand,   // Plain `exec` and `env`, with no plugin to follow.
};

enum class Decider { kLock, kLayer, kEnvironment };
enum class Route { kEnvironment, kTable };

using Value = std::optional<std::string_view>;  // Nothing is an unset variable.

inline constexpr std::string_view kEnvironmentSource = "environment";

// All that is decided about a name that the secret gives or locks, or that a hand-over has set.
struct Answer {
  Value Offered() const { return entry == nullptr ? Value() : entry->value.view(); }
  bool IsInSecret() const { return entry != nullptr || lock != nullptr; }

  // Whether it was read already, and with another value.
  bool IsLate() const { return is_read_already && present != value; }
  bool Overrules() const { return own && own != value && !IsLate() && !IsFixed(); }
  bool Yields() const { return decider == Decider::kEnvironment && value != Offered(); }
  bool NeedsExport() const {
    return route == Route::kEnvironment && (decider != Decider::kEnvironment || present != value);
  }

  // NCCL and the plugin never look again at what they have read, so the job runs with that.
  bool IsFixed() const;
  Value InEffect() const { return IsFixed() ? present : value; }
  // Gives "secret/nccl@7" or "environment" for each that has the name, and first for who decides.
  std::vector<std::string> Sources() const;

  std::string name;
  Reader reader;
  const Entry* entry;  // The secret's choice. A name that is locked to unset has none.
  const Layer* lock;
  std::vector<const Layer*> layers;  // The layer of that choice or lock, and those that it shadows.
  Value own;                         // The value of the user or the program.
  Value present;                     // The value that getenv gives before delivery.
  bool is_read_already;

  Decider decider;
  Value value;
  Route route;
  bool follows_program;  // A value that the program sets later wins.
  Value when_unset;      // What getEnv gives if it finds no such value.
};

std::string NameOfLayer(const Layer& layer);

struct Resolution {
  std::vector<Answer> answers;  // In the order of the layers.
  Locks locks;
  Facts facts;  // The facts that the secret's conditions were held against.
  // With no library known, the names that its version may decide.
  std::set<std::string> need_version;
  // The names that a fact of Node::unnamed may decide.
  std::set<std::string> need_hardware;

  size_t CountEntries() const { return std::ranges::count_if(answers, &Answer::entry); }
};

// The result points into `snapshot` and `variables`. Only a tie fails.
Result<Resolution> Resolve(const Snapshot& snapshot, const Settings& settings,
                           const Variables& variables, const Node& node = {},
                           Deliverer deliverer = Deliverer::kPlugin);

// A public name that the secret neither gives nor locks, and that is set all the same.
struct OutsideAnswer {
  std::string_view name;
  std::string_view value;
  bool from_next;
};

// Gives those names; after a failure, with an empty `resolution`, all that are set. If a NEXT
// plugin stands in for getenv, `next` has what it answers. The result points into the arguments.
std::vector<OutsideAnswer> AnswerOtherParameters(const Resolution& resolution,
                                                 const Variables& variables,
                                                 const Environment* next = nullptr);

}  // namespace env_vault
