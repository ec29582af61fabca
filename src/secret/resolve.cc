#include "secret/resolve.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

// NCCL_ENV_VAULT_FACTS replaces what the node gives, and a version there also the library.
Facts FactsOf(const Node& node, const Settings& settings) {
  Facts facts = settings.facts;
  AddFacts(node.facts, facts);
  return facts;
}

// Besides the secret's names there are those that it locks, by name or by a prefix where they are
// set, and those of a hand-over that may have been made for another node.
std::vector<std::string> NamesToAnswer(const Selection& selection, const Variables& variables) {
  std::set<std::string> others = variables.handed;
  for (const auto& [name, value] : variables.present) {
    if (!IsGuard(name, value) && selection.locks.On(name) != nullptr) others.insert(name);
  }
  for (const Lock& lock : selection.locks.all()) others.insert(lock.pattern);
  std::vector<std::string> names(selection.names.begin(), selection.names.end());
  for (const std::string& name : others) {
    if (!selection.offers.contains(name) && IsVariableName(name) && !IsSettingName(name))
      names.push_back(name);
  }
  return names;
}

// Gives the names for which `wider`, where more conditions hold, has another entry or lock. If it
// has the same, no condition in between can change the answer.
std::set<std::string> NamesThatDiffer(const Selection& narrow, const Selection& wider,
                                      const Variables& variables) {
  const auto choice = [](const Selection& selection, const std::string& name) {
    const Layer* lock = selection.locks.On(name);
    const Offer* best = selection.Best(name, lock);
    return std::pair(lock, best == nullptr ? nullptr : best->entry);
  };
  std::set<std::string> names;
  for (const std::string& name : NamesToAnswer(wider, variables)) {
    if (choice(narrow, name) != choice(wider, name)) names.insert(name);
  }
  return names;
}

struct Resolver {
  Answer AnswerFor(const std::string& name) const {
    Answer answer{.name = name,
                  .reader = ReaderOf(name),
                  .lock = selection.locks.On(name),
                  .own = FindVariable(variables.own, name),
                  .present = FindVariable(variables.present, name)};
    ChooseEntry(answer);
    Decide(answer);
    answer.route = RouteOf(answer);
    answer.when_unset = WhenUnset(answer);
    // The plugin has NCCL start its log again, which then goes by the environment.
    const bool is_past = answer.reader == Reader::kProcess ||
                         (answer.reader == Reader::kNcclEarly && answer.route == Route::kTable);
    answer.is_read_already =
        answer.reader == Reader::kThisPlugin || (deliverer == Deliverer::kPlugin && is_past);
    return answer;
  }

  void ChooseEntry(Answer& answer) const {
    const Offer* best = selection.Best(answer.name, answer.lock);
    if (best != nullptr) answer.entry = best->entry;
    if (answer.IsInSecret()) answer.layers = {best == nullptr ? answer.lock : best->layer};
    const auto offers = selection.offers.find(answer.name);
    if (offers == selection.offers.end()) return;
    for (const Offer& offer : offers->second) {
      if (&offer != best) answer.layers.push_back(offer.layer);
    }
  }

  bool EnvironmentComesFirst(const std::string& name) const {
    return settings.precedence == Precedence::kEnvironment || settings.overrides.Matches(name) ||
           name.starts_with("NCCL_DEBUG");
  }

  bool EnvironmentWins(const std::string& name) const {
    return variables.chosen.contains(name) ||
           (variables.own.contains(name) && EnvironmentComesFirst(name));
  }

  void Decide(Answer& answer) const {
    // A parent's init may have exported the secret's own value, which is no choice of the program.
    const bool comes_first = EnvironmentComesFirst(answer.name);
    const bool is_own =
        EnvironmentWins(answer.name) && (comes_first || answer.own != answer.Offered());
    answer.decider = answer.entry == nullptr || is_own ? Decider::kEnvironment : Decider::kLayer;
    if (answer.lock != nullptr) answer.decider = Decider::kLock;
    answer.value = answer.decider == Decider::kEnvironment ? answer.own : answer.Offered();
    // A net plugin may set a name that is locked to unset, to protect the job.
    answer.follows_program =
        answer.lock != nullptr ? answer.entry == nullptr : comes_first || settings.hand_over.note;
  }

  Route RouteOf(const Answer& answer) const {
    const std::string& name = answer.name;
    const ExportList& list = settings.exports;
    const bool is_handed = variables.handed.contains(name) && answer.reader != Reader::kThisPlugin;
    bool is_exported = false;
    if (deliverer == Deliverer::kCommand) {
      is_exported = is_handed || IsPassedWithoutPlugin(name, list);
    } else if (deliverer == Deliverer::kLauncher) {
      is_exported = IsTuning(name, list) && !need_version.contains(name);
      // The guard stays, for child processes.
    } else if (!IsGuard(name, answer.present.value_or(""))) {
      is_exported = is_handed || IsTuning(name, list);
    }
    return is_exported ? Route::kEnvironment : Route::kTable;
  }

  Value WhenUnset(const Answer& answer) const {
    const bool is_in_environment = answer.route == Route::kEnvironment;
    const bool was_launched =
        variables.handed.contains(answer.name) || variables.chosen.contains(answer.name);
    if (was_launched && is_in_environment && answer.lock == nullptr && MayStayUnset(answer.name))
      return std::nullopt;
    // Where the environment wins, getEnv finds it there, and the entry stands behind it.
    const bool is_live = answer.decider == Decider::kEnvironment &&
                         (is_in_environment || answer.present == answer.value);
    return is_live ? answer.Offered() : answer.value;
  }

  const Selection& selection;
  const Settings& settings;
  const Variables& variables;
  Deliverer deliverer;
  const std::set<std::string>& need_version;
};

}  // namespace

bool Answer::IsFixed() const {
  return reader == Reader::kThisPlugin || (reader == Reader::kNcclEarly && IsLate());
}

std::vector<std::string> Answer::Sources() const {
  std::vector<std::string> sources;
  sources.reserve(layers.size() + 1);
  for (const Layer* layer : layers) sources.push_back(NameOfLayer(*layer));
  if (decider == Decider::kEnvironment || IsFixed()) {
    sources.emplace(sources.begin(), kEnvironmentSource);
  } else if (own) {
    sources.emplace_back(kEnvironmentSource);
  }
  return sources;
}

std::string NameOfLayer(const Layer& layer) { return FormatSecretPath(layer.path); }

Result<Resolution> Resolve(const Snapshot& snapshot, const Settings& settings,
                           const Variables& variables, const Node& node, Deliverer deliverer) {
  Facts facts = FactsOf(node, settings);
  const bool knows_library = !facts[Fact::kNccl].empty() || !facts[Fact::kRccl].empty();
  const auto select = [&](const std::function<bool(Fact)>& always_holds) {
    return Select(snapshot, [&](auto& one) { return always_holds(one.fact) || Holds(one, facts); });
  };
  const Selection selection = select([](Fact) { return false; });
  if (!selection.tie.empty()) return Error{ErrorKind::kPayload, selection.tie};

  Resolution result{.locks = selection.locks};
  const Resolver resolver{selection, settings, variables, deliverer, result.need_version};
  const auto is_open_version = [&](Fact fact) { return IsVersion(fact) && !knows_library; };
  const auto names_between = [&](const Selection& narrow, const Selection& wider) {
    std::set<std::string> names = NamesThatDiffer(narrow, wider, variables);
    std::erase_if(names, [&](const std::string& name) {
      return resolver.EnvironmentWins(name) && wider.locks.On(name) == nullptr;
    });
    return names;
  };
  if (!node.unnamed.empty() || std::ranges::any_of(selection.facts, is_open_version)) {
    const Selection any_version = select(is_open_version);
    result.need_version = names_between(selection, any_version);
    result.need_hardware = names_between(
        any_version,
        select([&](Fact fact) { return is_open_version(fact) || node.unnamed.contains(fact); }));
  }
  for (const std::string& name : NamesToAnswer(selection, variables))
    result.answers.push_back(resolver.AnswerFor(name));
  for (const Fact fact : selection.facts) result.facts[fact] = facts[fact];
  return result;
}

std::vector<OutsideAnswer> AnswerOtherParameters(const Resolution& resolution,
                                                 const Variables& variables,
                                                 const Environment* next) {
  std::set<std::string_view> in_secret;
  for (const Answer& answer : resolution.answers) {
    if (answer.IsInSecret()) in_secret.insert(answer.name);
  }
  std::vector<OutsideAnswer> others;
  for (const Parameter& parameter : Parameters()) {
    const std::string_view name = parameter.name;
    const bool is_setting = parameter.reader == Reader::kNcclEarly && IsSettingName(name);
    const Value own = FindVariable(is_setting ? variables.present : variables.own, name);
    Value value =
        next != nullptr && AsksThePlugin(parameter.reader) ? FindVariable(*next, name) : own;
    if (value && IsGuard(name, *value)) value = own;
    if (value && resolution.locks.On(name) == nullptr && !in_secret.contains(name))
      others.push_back({name, *value, value != own});
  }
  return others;
}

}  // namespace env_vault
