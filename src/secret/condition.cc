#include "secret/condition.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace env_vault {
namespace {

// Gives no numbers if the pattern has another form, as does VersionSeries.
std::vector<int64_t> LowestVersion(const Condition& condition) {
  const std::string_view text = condition.pattern;
  if (!IsVersion(condition.fact) || !text.ends_with('+')) return {};
  return ParseVersion(text.substr(0, text.size() - 1));
}

// 2.30 and 2.30.* are the same series.
std::vector<int64_t> VersionSeries(const Condition& condition) {
  const std::string_view text = condition.pattern;
  if (!IsVersion(condition.fact)) return {};
  return ParseVersion(text.ends_with(".*") ? text.substr(0, text.size() - 2) : text);
}

bool Matches(const Condition& condition, const std::string& value) {
  if (const std::vector<int64_t> lowest = LowestVersion(condition); !lowest.empty())
    return ParseVersion(value) >= lowest;
  if (const std::vector<int64_t> series = VersionSeries(condition); !series.empty()) {
    std::vector<int64_t> version = ParseVersion(value);
    version.resize(series.size());
    return version == series;
  }
  // FNM_CASEFOLD would follow the host's locale.
  return fnmatch(ToLower(condition.pattern).c_str(), ToLower(value).c_str(), 0) == 0;
}

// From the loosest: a glob; 2.28+; 2.30+; a literal or a series, the more numbers the closer.
using Closeness = std::array<int64_t, 4>;

Closeness ClosenessOf(const Condition& condition) {
  if (std::vector<int64_t> lowest = LowestVersion(condition); !lowest.empty()) {
    lowest.resize(3);
    return {1, lowest[0], lowest[1], lowest[2]};
  }
  const std::vector<int64_t> series = VersionSeries(condition);
  const bool is_glob =
      series.empty() && condition.pattern.find_first_of("*?[") != std::string_view::npos;
  return {is_glob ? 0 : 2, std::ssize(series)};
}

}  // namespace

EntryName SplitEntryName(std::string_view name) {
  if (!Contains(name, "@")) return {name};
  const std::vector<std::string_view> parts = Split(name, '@');
  if (std::ssize(parts) != std::ranges::count(name, '@') + 1) return {name};
  EntryName split{parts.front()};
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    const size_t colon = std::min(part->find(':'), part->size());
    const std::optional<Fact> fact = FindFact(part->substr(0, colon));
    if (!fact || colon + 1 >= part->size()) return {name};
    split.conditions.push_back({*fact, part->substr(colon + 1)});
  }
  return split;
}

bool Holds(const Condition& condition, const Facts& facts) {
  const auto known = facts.find(condition.fact);
  return known != facts.end() &&
         std::ranges::any_of(known->second, [&](auto& value) { return Matches(condition, value); });
}

std::vector<int64_t> StrengthOf(const std::vector<Condition>& conditions) {
  if (conditions.empty()) return {};
  // First come the facts that are used, then how closely each is matched, then how many conditions
  // there are, so that two tags beat one of them.
  std::vector<int64_t> strength(std::size(kFactNames));
  std::map<Fact, Closeness> closest;
  for (const Condition& condition : conditions) {
    strength[static_cast<size_t>(condition.fact)] = 1;
    closest[condition.fact] = std::max(closest[condition.fact], ClosenessOf(condition));
  }
  for (const auto& [fact, closeness] : closest)
    strength.insert(strength.end(), closeness.begin(), closeness.end());
  strength.push_back(std::ssize(conditions));
  return strength;
}

}  // namespace env_vault
