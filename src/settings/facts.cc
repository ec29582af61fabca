#include "settings/facts.h"

#include <algorithm>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "settings/name_filter.h"

namespace env_vault {

std::optional<Fact> FindFact(std::string_view name) {
  const std::string_view* found = std::ranges::find(kFactNames, name);
  if (found == std::end(kFactNames)) return std::nullopt;
  return static_cast<Fact>(found - std::begin(kFactNames));
}

Result<Facts> ParseFacts(std::string_view text) {
  Facts facts;
  std::set<std::pair<Fact, std::string_view>> seen;
  for (const std::string_view item : Split(text, ',')) {
    const size_t colon = item.find(':');
    const std::string name = ToLower(Trim(item.substr(0, colon)));
    std::string_view value = colon == std::string_view::npos ? "" : Trim(item.substr(colon + 1));
    if (value.empty() || !IsVariableName(name))
      return BadSetting("is not a list such as tag:roce,gpu:NVIDIA H200");
    const std::optional<Fact> fact = FindFact(name);
    if (!fact)
      return BadSetting(Concat("has the unknown fact ", Printable(name, 16), "; the facts are ",
                               Join(kFactNames, ", ")));
    if (IsVersion(*fact) && ParseVersion(value).size() != 3) {
      return BadSetting(Concat("gives ", name, " no whole version, such as 2.32.3"));
    }
    if (fact == Fact::kHost) value = value.substr(0, value.find('.'));
    std::vector<std::string>& values = facts[*fact];
    if (seen.emplace(*fact, value).second) values.emplace_back(value);
    if (fact != Fact::kTag && values.size() > 1)
      return BadSetting(Concat("gives ", name, " two values; keep one"));
  }
  if (facts.contains(Fact::kNccl) && facts.contains(Fact::kRccl))
    return BadSetting("gives both nccl and rccl; keep one");
  return facts;
}

void AddFacts(const Facts& more, Facts& facts) {
  const bool has_version = facts.contains(Fact::kNccl) || facts.contains(Fact::kRccl);
  for (const auto& [fact, values] : more) {
    if (IsVersion(fact) ? has_version : fact != Fact::kTag && facts.contains(fact)) continue;
    std::set<std::string> seen(facts[fact].begin(), facts[fact].end());
    for (const std::string& value : values) {
      if (seen.insert(value).second) facts[fact].push_back(value);
    }
  }
}

std::string DescribeFacts(const Facts& facts) {
  std::vector<std::string> parts;
  for (const auto& [fact, values] : facts) {
    if (values.empty()) parts.push_back(Concat("no ", NameOf(fact)));
    for (const std::string& value : values) parts.push_back(Concat(NameOf(fact), ":", value));
  }
  return Printable(Join(parts, ", "), 700);
}

std::vector<int64_t> ParseVersion(std::string_view text) {
  std::vector<int64_t> numbers;
  for (const std::string_view part : Split(text, '.'))
    numbers.push_back(ParseDecimal(part).value_or(-1));
  const bool is_version = numbers.size() <= 3 && std::ranges::count(numbers, -1) == 0 &&
                          std::ranges::count(text, '.') + 1 == std::ssize(numbers);
  return is_version ? numbers : std::vector<int64_t>();
}

}  // namespace env_vault
