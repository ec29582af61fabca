#include "secret/selection.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "settings/guard.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

struct Contest {
  const Entry* best;
  std::vector<int64_t> strength;
  const Entry* rival = nullptr;  // An entry as strong, with another value.
};

void AddLayer(const Layer& layer, const std::function<bool(const Condition&)>& holds,
              Selection& selection) {
  std::unordered_map<std::string_view, Contest> contests;
  for (const Entry& entry : layer.payload.entries()) {
    const auto [name, conditions] = SplitEntryName(entry.name);
    for (const Condition& condition : conditions) selection.facts.insert(condition.fact);
    if (!std::ranges::all_of(conditions, holds) || IsGuard(name, entry.value.view())) continue;
    if (name == kLockListName) {
      const Result<NameFilter> list =
          ParseNameFilter(Trim(entry.value.view()));  // The payload has checked it.
      for (const std::string& pattern : list->patterns()) selection.locks.Add(layer, pattern);
      continue;
    }
    const Contest challenger{&entry, StrengthOf(conditions)};
    Contest& contest = contests.emplace(name, challenger).first->second;
    if (challenger.strength > contest.strength) contest = challenger;
    if (challenger.strength == contest.strength && entry.value.view() != contest.best->value.view())
      contest.rival = &entry;
    if (selection.offers.try_emplace(name).second) selection.names.push_back(name);
  }
  for (const auto& [name, contest] : contests) {
    selection.offers[name].push_back({&layer, contest.best});
    if (contest.rival == nullptr) continue;
    selection.tie =
        Concat("entries ", Quoted(contest.best->name), " and ", Quoted(contest.rival->name), " of ",
               Printable(FormatSecretPath(layer.path)),
               " both apply here, with different values; give one a stronger condition");
  }
}

}  // namespace

void Locks::Add(const Layer& layer, std::string_view pattern) {
  all_.push_back({&layer, std::string(pattern)});
  patterns_.Add(pattern);
}

const Layer* Locks::On(std::string_view name) const {
  const std::optional<size_t> last = patterns_.LastMatch(name);
  return !last || IsSettingName(name) ? nullptr : all_[*last].layer;
}

const Offer* Selection::Best(std::string_view name, const Layer* lock) const {
  const auto found = offers.find(name);
  if (found == offers.end()) return nullptr;
  for (const Offer& offer : found->second) {
    if (lock == nullptr || offer.layer == lock) return &offer;
  }
  return nullptr;
}

Selection Select(const Snapshot& snapshot, const std::function<bool(const Condition&)>& holds) {
  Selection selection;
  for (const Layer& layer : snapshot.layers) AddLayer(layer, holds, selection);
  return selection;
}

Selection SelectAnywhere(const Snapshot& snapshot) {
  return Select(snapshot, [](const Condition&) { return true; });
}

}  // namespace env_vault
