#include "snapshot/resolve.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "host/guard.h"

namespace env_vault {
namespace {

// Gives each name with its entry and the layers that have it. Nothing else is decided yet.
std::vector<Answer> MergeLayers(const Snapshot& snapshot) {
  std::vector<Answer> answers;
  std::unordered_map<std::string_view, size_t> places;
  for (const Layer& layer : snapshot.layers) {
    for (const Entry& entry : layer.payload.entries()) {
      if (IsGuard(entry.name, entry.value.view())) continue;
      const auto [place, is_new] = places.emplace(entry.name, answers.size());
      if (is_new) answers.push_back({.entry = &entry, .reader = ReaderOf(entry.name)});
      answers[place->second].origins.push_back(&layer);
    }
  }
  return answers;
}

std::optional<std::string_view> OwnValue(const Environment& environment, std::string_view name) {
  const std::optional<std::string_view> own = FindVariable(environment, name);
  return own && IsGuard(name, *own) ? std::nullopt : own;
}

// `own` is the environment's value.
void ChooseValue(Answer& answer, std::optional<std::string_view> own) {
  const bool too_late = answer.reader == Reader::kNcclEarly || answer.reader == Reader::kThisPlugin;
  const std::string_view stored = answer.entry->value.view();
  if (too_late || (own && answer.yields)) {
    answer.value = own;
    answer.origins.insert(answer.origins.begin(), nullptr);
    if (own != stored) answer.conflict = too_late ? Conflict::kTooLate : Conflict::kEnvironmentWins;
  } else {
    answer.value = stored;
    if (own) answer.origins.push_back(nullptr);
    if (own && own != stored) answer.conflict = Conflict::kSecretWins;
  }
}

Export ChooseExport(const Answer& answer, bool listed, bool in_environment) {
  if (answer.reader == Reader::kThisPlugin) return Export::kSetting;
  if (!listed) return Export::kNotListed;
  if (!IsVariableName(answer.entry->name)) return Export::kBadName;
  return in_environment && answer.yields ? Export::kEnvironmentWins : Export::kYes;
}

void ChooseExports(Answer& answer, const Settings& settings, bool in_environment) {
  const std::string& name = answer.entry->name;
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
  const auto answer = std::ranges::find(
      answers, kName, [](auto& one) -> std::string_view { return one.entry->name; });
  const std::string_view named =
      (answer == answers.end() ? FindVariable(environment, kName) : answer->value).value_or("");
  return named.empty() ? node.has_default_net_plugin : ToLower(named) != "none";
}

bool ReachesReader(const Answer& answer, std::optional<std::string_view> own, Library library,
                   bool uses_net_plugin) {
  if (answer.reader == Reader::kThisPlugin) return false;
  // The environment has the job's value already under `nccl-vault exec`, or if it wins.
  if (own && (answer.yields || own == answer.entry->value.view())) return true;
  if (ReadsBeforePlugins(answer.reader)) return false;
  if (answer.by_plugin == Export::kYes) return true;
  if (!AsksThePlugin(answer.reader)) return false;
  const Parameter& parameter = *FindParameter(answer.entry->name);
  const bool under_rccl = library == Library::kRccl || parameter.name.starts_with("RCCL_");
  return !(parameter.also_rccl && under_rccl) && !(parameter.also_net_plugins && uses_net_plugin);
}

}  // namespace

std::vector<Answer> Resolve(const Snapshot& snapshot, const Settings& settings,
                            const Environment& environment, const Node& node) {
  std::vector<Answer> answers = MergeLayers(snapshot);
  for (Answer& answer : answers) {
    const std::optional<std::string_view> own = OwnValue(environment, answer.entry->name);
    answer.yields = settings.precedence == Precedence::kEnvironment;
    ChooseValue(answer, own);
    ChooseExports(answer, settings, own.has_value());
  }
  const bool uses_net_plugin = UsesNetPlugin(answers, environment, node);
  for (Answer& answer : answers) {
    const std::optional<std::string_view> own = OwnValue(environment, answer.entry->name);
    answer.reaches_reader = ReachesReader(answer, own, node.library, uses_net_plugin);
    answer.served = answer.entry->value.view();
    // What NEXT wrote is not the user's choice, so the live environment no longer counts.
    if (node.set_by_next.contains(answer.entry->name) && std::exchange(answer.yields, false)) {
      answer.served = own.value_or(answer.served);
    }
  }
  return answers;
}

}  // namespace env_vault
