#include "job/hand_over.h"

#include <algorithm>

#include "base/fingerprint.h"
#include "base/text.h"
#include "job/conf_files.h"
#include "job/node_facts.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

bool IsMarked(Marks::Kind kind, std::string_view name, std::string_view value,
              const HandOver& hand_over) {
  if (!hand_over.note || !hand_over.note->marks.HasName(kind, name)) return false;
  if (MayBeCopied(name)) return hand_over.note->marks.Has(kind, name, value);
  // Where the node's note has not arrived, the name must do.
  return hand_over.node.id.empty() || hand_over.node.marks.Has(kind, name, value);
}

bool WasHanded(std::string_view name, const HandOver& hand_over) {
  return hand_over.note && hand_over.note->marks.HasName(Marks::kHanded, name);
}

bool IsUnsetByProgram(const std::string& name, const Environment& process,
                      const HandOver& hand_over) {
  return MayStayUnset(name) && !process.contains(name) && WasHanded(name, hand_over);
}

// Gives the name whose earlier value `variable` holds, or nothing.
std::string ReplacedName(const std::string& variable) {
  const std::string name =
      variable.starts_with(kReplacedPrefix) ? variable.substr(kReplacedPrefix.size()) : "";
  return IsVariableName(name) ? name : "";
}

bool IsFromConfFile(const Job& job, std::string_view name, std::string_view value) {
  return std::ranges::any_of(job.conf_files,
                             [&](auto& file) { return FindVariable(file, name) == value; });
}

// `name` has no value of the launcher's.
bool IsProgramsChoice(const std::string& name, const Job& job, const HandOver& hand_over) {
  const Value value = FindVariable(job.process, name);
  if (!value) return IsUnsetByProgram(name, job.process, hand_over);
  // The library takes a name from its conf files only if that is unset.
  return !IsMarked(Marks::kKept, name, *value, hand_over) &&
         (!IsFromConfFile(job, name, *value) || WasHanded(name, hand_over));
}

}  // namespace

bool MayBeCopied(std::string_view name) { return IsKnownTuning(name) || IsSettingName(name); }

void MarkVariable(Marks::Kind kind, std::string_view name, std::string_view value,
                  HandOver& hand_over) {
  hand_over.note->marks.Add(kind, name, MayBeCopied(name) ? value : "");
  if (!MayBeCopied(name)) hand_over.node.marks.Add(kind, name, value);
}

Environment WithoutHandOver(const Environment& process, const HandOver& hand_over) {
  Environment own;
  Environment replaced;
  for (const auto& [name, value] : process) {
    const bool is_launchers = IsGuard(name == kContainerGuardName ? kGuardName : name, value) ||
                              name == kNoteName || name == kNodeNoteName || name == kCarrierName ||
                              IsMarked(Marks::kHanded, name, value, hand_over);
    if (const std::string other = ReplacedName(name); !other.empty()) {
      if (!IsUnsetByProgram(other, process, hand_over)) replaced[other] = value;
    } else if (!is_launchers) {
      own[name] = value;
    }
  }
  own.merge(replaced);
  return own;
}

Variables VariablesOf(const Job& job, const HandOver& hand_over, const Result<Snapshot>& snapshot,
                      bool has_met_profile) {
  if (!hand_over.note) return {job.environment, WithoutHandOver(job.environment, hand_over)};
  Variables variables{
      .present = job.environment,
      .own = WithConfFiles(WithoutHandOver(job.process, hand_over), job.conf_files),
      .asks_for_other_data = !has_met_profile && AsksForOtherData(job, hand_over.node)};
  // The marks cannot list the names that are missing now.
  std::set<std::string> names;
  for (const auto& [name, value] : job.process) names.insert({name, ReplacedName(name)});
  if (snapshot.ok()) {
    for (const std::string_view name : SelectAnywhere(*snapshot).names) names.emplace(name);
  }
  for (const std::string& name : names) {
    const Value value = FindVariable(job.process, name);
    const bool is_launchers = value && IsMarked(Marks::kHanded, name, *value, hand_over);
    if (is_launchers || (!value && job.process.contains(Concat(kReplacedPrefix, name))))
      variables.handed.insert(name);
    if (hand_over.note->marks.HasName(Marks::kChosen, name) ||
        (!is_launchers && !has_met_profile && IsProgramsChoice(name, job, hand_over)))
      variables.chosen.insert(name);
  }
  // A tuning value that the launcher left in place is overruled only here.
  for (const auto& [name, value] : variables.own) {
    if (!hand_over.node.is_unheard && !variables.chosen.contains(name) &&
        !(IsKnownTuning(name) && IsMarked(Marks::kKept, name, value, hand_over)))
      variables.told.insert(name);
  }
  return variables;
}

// Nodes may have different conf files, so a setting also counts as the same if only those differ.
void MarkSource(const Job& job, bool uses_vault, NodeNote& node) {
  for (const auto& [name, value] : ChoiceIn(job.environment)) {
    if (!uses_vault && FindSetting(name)->IsBorrowed()) continue;
    node.marks.Add(Marks::kSource, name, value);
    node.marks.Add(Marks::kSource, name, TextOf(job.process, name));
  }
}

bool AsksForOtherData(const Job& job, const NodeNote& node) {
  const Environment choice = ChoiceIn(job.environment);
  // A job that has dropped Vault's address asks Vault for nothing.
  const bool has_address = std::ranges::any_of(choice, [](const auto& variable) {
    return FindSetting(variable.first)->kind == Setting::kAddress && !variable.second.empty();
  });
  return std::ranges::any_of(choice, [&](const auto& variable) {
    const auto& [name, value] = variable;
    return (has_address || !FindSetting(name)->IsBorrowed()) &&
           node.marks.HasName(Marks::kSource, name) &&
           !node.marks.Has(Marks::kSource, name, value) &&
           !(IsFromConfFile(job, name, value) && node.marks.Has(Marks::kSource, name, ""));
  });
}

std::string OriginOf(std::string_view note, const Settings& settings) {
  const auto given = settings.facts.find(Fact::kHost);
  return Fingerprint(Concat(
      Join(given == settings.facts.end() ? ReadNodeFact(Fact::kHost) : given->second, ""), note));
}

}  // namespace env_vault
