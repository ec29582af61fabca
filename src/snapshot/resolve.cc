#include "snapshot/resolve.h"

#include <unordered_map>

namespace env_vault {
namespace {

// Gives each name with its entry and the layers that have it. Nothing else is decided yet.
std::vector<Answer> MergeLayers(const Snapshot& snapshot) {
  std::vector<Answer> answers;
  std::unordered_map<std::string_view, size_t> places;
  for (const Layer& layer : snapshot.layers) {
    for (const Entry& entry : layer.payload.entries()) {
      const auto [place, is_new] = places.emplace(entry.name, answers.size());
      if (is_new) answers.push_back({.entry = &entry, .reader = ReaderOf(entry.name)});
      answers[place->second].origins.push_back(&layer);
    }
  }
  return answers;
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

Export ChooseExport(const Answer& answer, const NameFilter& listed, bool in_environment) {
  if (answer.reader == Reader::kThisPlugin) return Export::kSetting;
  if (!listed.Matches(answer.entry->name)) return Export::kNotListed;
  if (!IsVariableName(answer.entry->name)) return Export::kBadName;
  return in_environment && answer.yields ? Export::kEnvironmentWins : Export::kYes;
}

bool ReachesReader(const Answer& answer, std::optional<std::string_view> own) {
  if (answer.reader == Reader::kThisPlugin) return false;
  // The environment has the entry already under `nccl-vault exec`.
  if (AsksThePlugin(answer.reader) || own == answer.entry->value.view()) return true;
  const bool reads_after_init =
      answer.reader == Reader::kOtherPlugin || answer.reader == Reader::kUnknown;
  return reads_after_init &&
         (answer.by_plugin == Export::kYes || answer.by_plugin == Export::kEnvironmentWins);
}

}  // namespace

std::vector<Answer> Resolve(const Snapshot& snapshot, const Settings& settings,
                            const Environment& environment) {
  const NameFilter usual = {
      {"NCCL_*", "RCCL_*", "TORCH_NCCL_*", "OFI_NCCL_*", "FI_*", "UCX_*", "HSA_*"}};
  const NameFilter& for_commands = settings.exports.patterns.empty() ? usual : settings.exports;
  std::vector<Answer> answers = MergeLayers(snapshot);
  for (Answer& answer : answers) {
    const std::optional<std::string_view> own = FindVariable(environment, answer.entry->name);
    answer.yields = settings.precedence == Precedence::kEnvironment;
    ChooseValue(answer, own);
    answer.by_plugin = ChooseExport(answer, settings.exports, own.has_value());
    answer.by_command = ChooseExport(answer, for_commands, own.has_value());
    answer.reaches_reader = ReachesReader(answer, own);
  }
  return answers;
}

}  // namespace env_vault
