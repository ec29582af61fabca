#include "tools/edit/lint/conditions.h"

#include <algorithm>

#include "base/text.h"
#include "secret/condition.h"
#include "secret/parameters.h"
#include "tools/edit/lint/nodes.h"

namespace env_vault {
namespace {

bool Uses(const EntryName& name, Fact fact) {
  return std::ranges::count(name.conditions, fact, &Condition::fact) > 0;
}

bool IsLiteral(const Condition& condition) {
  return condition.pattern.find_first_of("*?[+") == std::string_view::npos;
}

// In a glob, [001-016] and [10,12] are one character.
bool HasHostRange(const Condition& condition) {
  if (condition.fact != Fact::kHost) return false;
  for (std::string_view rest = condition.pattern; !(rest = RestOfLineAfter("[", rest)).empty();) {
    const std::vector<std::string_view> items = Split(rest.substr(0, rest.find(']')), ',');
    for (const std::string_view item : items) {
      const std::vector<std::string_view> ends = Split(item, '-');
      const bool is_list = ends.size() == 2 || (ends.size() == 1 && items.size() > 1);
      if (is_list &&
          std::ranges::all_of(ends, [](auto end) { return ParseDecimal(end).has_value(); }) &&
          std::ranges::any_of(ends, [](auto end) { return end.size() > 1; }))
        return true;
    }
  }
  return false;
}

bool MatchesKnown(Fact fact, const std::string& pattern) {
  return std::ranges::any_of(KnownValuesOf(fact), [&](std::string_view value) {
    return Holds({fact, pattern}, {{fact, {std::string(value)}}});
  });
}

bool NeedsTwoValues(const std::vector<Condition>& conditions) {
  std::map<Fact, std::string> literals;
  return std::ranges::any_of(conditions, [&](const Condition& one) {
    const std::string text = ToLower(one.pattern);
    return IsLiteral(one) && one.fact != Fact::kTag && !IsVersion(one.fact) &&
           literals.emplace(one.fact, text).first->second != text;
  });
}

std::string_view WhyNeverHolds(const Condition& condition) {
  const std::string_view pattern = condition.pattern;
  if (Trim(pattern) != pattern) return "has white space around a pattern; remove it";
  if (condition.fact == Fact::kHost && Contains(pattern, "."))
    return "has a dot in its host, which is compared only up to the first dot; drop the domain";
  if (pattern.find_first_of("|{") != std::string_view::npos)
    return "has alternatives, which a pattern cannot; make an entry for each";
  if (condition.fact == Fact::kHost && HostGlob(pattern).NamesInCommon(HostGlob("*"), 1).empty())
    return "has a character that no host's name has; write letters, digits, - and wildcards";
  if (condition.fact == Fact::kArch && !MatchesKnown(Fact::kArch, std::string(pattern)))
    return "has an arch that `uname -m` never gives; write x86_64 or aarch64";
  if (condition.fact == Fact::kGpu && !MatchesKnown(Fact::kGpu, std::string(pattern)) &&
      MatchesKnown(Fact::kGpu, Concat("*", pattern, "*")))
    return "has only a part of a GPU's name; put * before and after it";
  const bool is_glob = pattern.find_first_of("*?[") != std::string_view::npos &&
                       pattern.find_first_not_of("0123456789.*?[]!-") == std::string_view::npos;
  const std::string_view numbers =
      pattern.substr(0, pattern.size() - (pattern.ends_with('+') ? 1 : 0));
  if (IsVersion(condition.fact) && !is_glob && ParseVersion(numbers).empty())
    return "has a pattern that is no version; write 2.30, 2.30.4 or 2.30+";
  return "";
}

}  // namespace

Problem BadCondition(std::string_view name) {
  const EntryName split = SplitEntryName(name);
  const size_t at = split.plain.find('@');
  if (at != std::string_view::npos) {
    // Another plugin's key may well be named user@example.org.
    if (ReaderOf(name.substr(0, at)) == Reader::kUnknown && !Contains(name.substr(at), ":"))
      return std::nullopt;
    return Finding{"bad-condition", "",
                   Concat("has no condition after an @, so nothing asks for it; write "
                          "NAME@fact:pattern, where the fact is one of ",
                          Join(kFactNames, ", "))};
  }
  if (std::ranges::any_of(split.conditions, HasHostRange)) {
    return Finding{"bad-condition", "",
                   "has a range of hosts, but in a pattern [...] is one character; write it as "
                   "gpu00[1-9] and gpu01[0-6], or use a tag"};
  }
  std::string_view why;
  if (NeedsTwoValues(split.conditions)) why = "needs two values of one fact; make it two entries";
  if (Uses(split, Fact::kNccl) && Uses(split, Fact::kRccl))
    why = "needs both nccl and rccl; make it two entries";
  for (const Condition& condition : split.conditions) {
    if (why.empty()) why = WhyNeverHolds(condition);
  }
  return why.empty() ? Problem()
                     : Finding{"bad-condition", "", Concat("applies on no node, since it ", why)};
}

bool NamesOneHost(const EntryName& name) {
  return std::ranges::any_of(name.conditions,
                             [](auto& one) { return one.fact == Fact::kHost && IsLiteral(one); });
}

Problem SplitsRanks(std::string_view name) {
  const EntryName split = SplitEntryName(name);
  if (!RanksMustAgree(split.plain) || !Uses(split, Fact::kHost)) return std::nullopt;
  return Finding{"splits-ranks", "",
                 "depends on the host, and ranks that differ in it hang or fail; use a tag, and "
                 "give that to all of a job's nodes"};
}

}  // namespace env_vault
