#include "snapshot/resolve.h"

#include <algorithm>
#include <utility>

#include "base/printable.h"
#include "base/text.h"
#include "host/guard.h"

namespace env_vault {
namespace {

// NCCL_ENV_VAULT_FACTS replaces what the node gives, and a version there also the library.
Facts FactsOf(const Node& node, const Settings& settings) {
  Facts facts = settings.facts;
  const bool gives_library = facts.contains(Fact::kNccl) || facts.contains(Fact::kRccl);
  if (!gives_library && node.library != Library::kUnknown) {
    facts[node.library == Library::kRccl ? Fact::kRccl : Fact::kNccl] = {node.version};
  }
  facts.insert(node.facts.begin(), node.facts.end());
  return facts;
}

bool Knows(const Facts& facts, Fact fact) {
  return facts.contains(fact) && !facts.at(fact).empty();
}

// Besides the secret's names there are those that it locks: by name, or by a prefix where they are
// set.
std::vector<std::string> NamesToAnswer(const Selection& selection, const Environment& environment,
                                       const Node& node) {
  std::vector<std::string> names(selection.names.begin(), selection.names.end());
  if (selection.locks.empty()) return names;
  std::set<std::string> others = node.set_by_next;
  for (const auto& [name, value] : environment) {
    if (!IsGuard(name, value)) others.insert(name);
  }
  std::erase_if(others, [&](auto& name) { return selection.LockOn(name) == nullptr; });
  for (const Lock& lock : selection.locks) {
    if (IsVariableName(lock.pattern) && !IsSettingName(lock.pattern)) others.insert(lock.pattern);
  }
  for (const std::string& name : others) {
    if (!selection.offers.contains(name) && IsVariableName(name)) names.push_back(name);
  }
  return names;
}

std::optional<std::string_view> OwnValue(const Environment& environment, std::string_view name) {
  const std::optional<std::string_view> own = FindVariable(environment, name);
  return own && IsGuard(name, *own) ? std::nullopt : own;
}

Answer ChooseEntry(const std::string& name, const Selection& selection) {
  Answer answer{.name = name, .lock = selection.LockOn(name), .reader = ReaderOf(name)};
  const Offer* best = selection.Best(name, answer.lock);
  answer.origins = {best == nullptr ? answer.lock : best->layer};
  if (best != nullptr) {
    answer.entry = best->entry;
    answer.served = best->entry->value.view();
  }
  if (const auto offers = selection.offers.find(name); offers != selection.offers.end()) {
    for (const Offer& offer : offers->second) {
      if (&offer != best) answer.origins.push_back(offer.layer);
    }
  }
  return answer;
}

// `own` is the environment's value.
void ChooseValue(Answer& answer, const Settings& settings, std::optional<std::string_view> own) {
  const bool too_late = answer.reader == Reader::kNcclEarly || answer.reader == Reader::kThisPlugin;
  answer.yields = answer.lock == nullptr && (settings.precedence == Precedence::kEnvironment ||
                                             settings.overrides.Matches(answer.name));
  answer.lock_overrules = answer.lock != nullptr && own && own != answer.served;
  if (too_late || (own && answer.yields)) {
    answer.value = own;
    answer.origins.insert(answer.origins.begin(), nullptr);
    if (own != answer.served)
      answer.conflict = too_late ? Conflict::kTooLate : Conflict::kEnvironmentWins;
  } else {
    answer.value = answer.served;
    if (own) answer.origins.push_back(nullptr);
    if (own && own != answer.served) answer.conflict = Conflict::kSecretWins;
  }
}

Export ChooseExport(const Answer& answer, bool listed, bool in_environment) {
  if (answer.reader == Reader::kThisPlugin) return Export::kSetting;
  if (!listed) return Export::kNotListed;
  if (!IsVariableName(answer.name)) return Export::kBadName;
  return in_environment && answer.yields ? Export::kEnvironmentWins : Export::kYes;
}

void ChooseExports(Answer& answer, const Settings& settings, bool in_environment) {
  const std::string& name = answer.name;
  const bool named = name != "auto" && settings.exports.Matches(name);
  const bool automatic = settings.ExportsAuto();
  const bool passed = settings.exports.patterns.empty() ? PassedByDefault(name)
                                                        : named || (automatic && AutoPasses(name));
  answer.by_plugin =
      ChooseExport(answer, named || (automatic && AutoExports(name)), in_environment);
  answer.by_command = ChooseExport(answer, passed, in_environment);
}

bool UsesNetPlugin(const std::vector<Answer>& answers, const Environment& environment,
                   const Node& node) {
  constexpr std::string_view kName = "NCCL_NET_PLUGIN";
  const auto answer = std::ranges::find(answers, kName, &Answer::name);
  const std::string_view named =
      (answer == answers.end() ? FindVariable(environment, kName) : answer->value).value_or("");
  return named.empty() ? node.has_default_net_plugin : ToLower(named) != "none";
}

bool ReachesReader(const Answer& answer, std::optional<std::string_view> own, bool is_rccl,
                   bool uses_net_plugin) {
  if (answer.reader == Reader::kThisPlugin) return false;
  // The environment has the job's value already under `nccl-vault exec`, or if it wins.
  if (own == answer.served || (own && answer.yields)) return true;
  if (ReadsBeforePlugins(answer.reader)) return false;
  if (answer.by_plugin == Export::kYes) return true;
  if (!AsksThePlugin(answer.reader)) return false;
  const Parameter& parameter = *FindParameter(answer.name);
  const bool under_rccl = is_rccl || parameter.name.starts_with("RCCL_");
  return !(parameter.also_rccl && under_rccl) && !(parameter.also_net_plugins && uses_net_plugin);
}

std::vector<Answer> AnswerAll(const Selection& selection, const Settings& settings,
                              const Environment& environment, const Node& node, bool is_rccl) {
  std::vector<Answer> answers;
  for (const std::string& name : NamesToAnswer(selection, environment, node)) {
    const std::optional<std::string_view> own = OwnValue(environment, name);
    Answer& answer = answers.emplace_back(ChooseEntry(name, selection));
    ChooseValue(answer, settings, own);
    ChooseExports(answer, settings, own.has_value());
  }
  const bool uses_net_plugin = UsesNetPlugin(answers, environment, node);
  for (Answer& answer : answers) {
    const std::optional<std::string_view> own = OwnValue(environment, answer.name);
    answer.reaches_reader = ReachesReader(answer, own, is_rccl, uses_net_plugin);
    // What NEXT wrote is not the user's choice, so the live environment no longer counts.
    if (node.set_by_next.contains(answer.name) && std::exchange(answer.yields, false) && own)
      answer.served = own;
  }
  return answers;
}

}  // namespace

std::string DescribeOrigin(const Layer* origin) {
  return origin == nullptr ? "environment" : FormatSecretPath(origin->path);
}

Result<Resolution> Resolve(const Snapshot& snapshot, const Settings& settings,
                           const Environment& environment, const Node& node) {
  Facts facts = FactsOf(node, settings);
  const bool is_rccl = Knows(facts, Fact::kRccl);
  const Selection selection = Select(snapshot, [&](auto& one) { return Holds(one, facts); });
  if (!selection.tie.empty()) return Error{ErrorKind::kPayload, selection.tie};
  Resolution result{AnswerAll(selection, settings, environment, node, is_rccl), selection.locks};

  for (const Fact fact : selection.facts) {
    result.facts[fact] = facts[fact];
    if ((fact == Fact::kGpu || fact == Fact::kProduct) && !Knows(facts, fact)) {
      result.warnings.push_back(
          Concat("cannot tell this node's ", NameOf(fact),
                 ", so no entry for one applies; give it in NCCL_ENV_VAULT_FACTS"));
    }
  }
  const bool uses_version =
      result.facts.contains(Fact::kNccl) || result.facts.contains(Fact::kRccl);
  if (uses_version && !is_rccl && !Knows(facts, Fact::kNccl)) {
    // If the choice is the same when every version matches as when none does, no version changes
    // it.
    const Selection any =
        Select(snapshot, [&](auto& one) { return IsVersion(one.fact) || Holds(one, facts); });
    result.by_version = AnswerAll(any, settings, environment, node, is_rccl);
    std::erase_if(result.by_version, [&](const Answer& other) {
      const Answer known = ChooseEntry(other.name, selection);
      const bool is_own = other.yields && OwnValue(environment, other.name);
      return is_own || (known.entry == other.entry && known.lock == other.lock);
    });
  }
  return result;
}

std::vector<OutsideAnswer> AnswerOtherParameters(const Resolution& resolution,
                                                 const Environment& environment,
                                                 const Environment* next) {
  const Selection locks{.locks = resolution.locks};
  std::vector<OutsideAnswer> others;
  for (const Parameter& parameter : Parameters()) {
    const std::string_view name = parameter.name;
    const std::optional<std::string_view> own = OwnValue(environment, name);
    const std::optional<std::string_view> value =
        next != nullptr && AsksThePlugin(parameter.reader) ? OwnValue(*next, name) : own;
    if (value && locks.LockOn(name) == nullptr &&
        std::ranges::count(resolution.answers, name, &Answer::name) == 0)
      others.push_back({name, *value, value != own});
  }
  return others;
}

std::string WarnOfLocks(const std::vector<Answer>& answers, bool (*takes_effect)(const Answer&)) {
  std::vector<std::string_view> names;
  for (const Answer& answer : answers) {
    if (answer.lock_overrules && takes_effect(answer)) names.push_back(answer.name);
  }
  return names.empty() ? ""
                       : "ignores the environment for what the secret locks: " +
                             Printable(Join(names, ", "), 4000);
}

}  // namespace env_vault
