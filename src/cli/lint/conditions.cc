#include "cli/lint/conditions.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "parameters/parameters.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

bool Uses(const EntryName& name, Fact fact) {
  return std::ranges::count(name.conditions, fact, &Condition::fact) > 0;
}

bool IsLiteral(const Condition& condition) {
  return condition.pattern.find_first_of("*?[+") == std::string_view::npos;
}

// In a glob, [001-016] is one character.
bool HasHostRange(const Condition& condition) {
  const std::string_view rest = RestOfLineAfter("[", condition.pattern);
  const std::vector<std::string_view> ends = Split(rest.substr(0, rest.find_first_of("],")), '-');
  return condition.fact == Fact::kHost && ends.size() == 2 && ParseDecimal(ends[0]) &&
         ParseDecimal(ends[1]) && ends[0].size() + ends[1].size() > 2;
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
  if (condition.fact == Fact::kArch && (ToLower(pattern) == "amd64" || ToLower(pattern) == "arm64"))
    return "has an arch that `uname -m` never gives; write x86_64 or aarch64";
  const bool is_glob = pattern.find_first_of("*?[") != std::string_view::npos &&
                       pattern.find_first_not_of("0123456789.*?[]!-") == std::string_view::npos;
  const std::string_view numbers =
      pattern.substr(0, pattern.size() - (pattern.ends_with('+') ? 1 : 0));
  if (IsVersion(condition.fact) && !is_glob && ParseVersion(numbers).empty())
    return "has a pattern that is no version; write 2.30, 2.30.4 or 2.30+";
  return "";
}

// These are an entry's conditions in lower case and in order, with 2.30.* as 2.30.
using NormalForm = std::set<std::pair<Fact, std::string>>;

NormalForm NormalFormOf(const std::vector<Condition>& conditions) {
  NormalForm form;
  for (auto [fact, pattern] : conditions) {
    if (IsVersion(fact) && pattern.ends_with(".*")) pattern.remove_suffix(2);
    form.emplace(fact, ToLower(pattern));
  }
  return form;
}

// Says whether `wide` holds wherever `narrow` does. A pattern with no wildcard but * matches the
// text of any narrower one. That is tried on each pair of entries, so only on few, short patterns.
bool Covers(const NormalForm& wide, const NormalForm& narrow) {
  const auto is_brief = [](const NormalForm& form) {
    return form.size() <= 3 &&
           std::ranges::all_of(form, [](auto& one) { return one.second.size() <= 32; });
  };
  if (!is_brief(wide) || !is_brief(narrow)) return wide == narrow;
  return std::ranges::all_of(wide, [&](const auto& one) {
    const bool has_only_stars =
        Contains(one.second, "*") && !Contains(one.second, "?") && !Contains(one.second, "[");
    return std::ranges::any_of(narrow, [&](const auto& other) {
      return one == other || (one.first == other.first && has_only_stars &&
                              fnmatch(one.second.c_str(), other.second.c_str(), 0) == 0);
    });
  });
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

const Entry* FindBeside(const Payload& payload, const Entry& entry, std::string_view name) {
  const Entry* alike =
      payload.Find(Concat(name, entry.name.substr(SplitEntryName(entry.name).plain.size())));
  return alike != nullptr ? alike : payload.Find(name);
}

Problem SplitsRanks(std::string_view name) {
  const EntryName split = SplitEntryName(name);
  if (!RanksMustAgree(split.plain) || !Uses(split, Fact::kHost)) return std::nullopt;
  return Finding{"splits-ranks", "",
                 "depends on the host, and ranks that differ in it hang or fail; use a tag, and "
                 "give that to all of a job's nodes"};
}

std::map<std::string, Finding> FindTies(const Payload& payload) {
  struct Rival {
    const Entry* entry;
    NormalForm form;
  };
  std::map<std::pair<std::string_view, std::vector<int64_t>>, std::vector<Rival>> by_strength;
  std::map<std::string, Finding> ties;
  for (const Entry& entry : payload.entries()) {
    const auto [plain, conditions] = SplitEntryName(entry.name);
    if (conditions.empty() || plain == kLockListName) continue;
    const Rival own{&entry, NormalFormOf(conditions)};
    std::vector<Rival>& rivals = by_strength[{plain, StrengthOf(conditions)}];
    const auto tied = std::ranges::find_if(rivals, [&](const Rival& rival) {
      return (Covers(rival.form, own.form) || Covers(own.form, rival.form)) &&
             rival.entry->value.view() != entry.value.view();
    });
    if (tied != rivals.end()) {
      ties[entry.name] = {"bad-condition", "",
                          Concat("ties with ", Quoted(tied->entry->name),
                                 ", so the secret fails where they apply; remove one, or give one "
                                 "a stronger condition")};
    }
    rivals.push_back(own);
  }
  return ties;
}

}  // namespace env_vault
