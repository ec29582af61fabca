#include "cli/lint/conditions.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "parameters/parameters.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

bool Uses(const EntryName& name, Fact fact) {
  return std::ranges::count(name.conditions, fact, &Condition::fact) > 0;
}

std::string_view WhyNeverHolds(const Condition& condition) {
  const std::string_view pattern = condition.pattern;
  if (Trim(pattern) != pattern) return "has white space around a pattern; remove it";
  if (condition.fact == Fact::kHost && Contains(pattern, "."))
    return "has a dot in its host, which is compared only up to the first dot; drop the domain";
  const bool is_glob = pattern.find_first_of("*?[") != std::string_view::npos &&
                       pattern.find_first_not_of("0123456789.*?[]!-") == std::string_view::npos;
  const std::string_view numbers =
      pattern.substr(0, pattern.size() - (pattern.ends_with('+') ? 1 : 0));
  if (IsVersion(condition.fact) && !is_glob && ParseVersion(numbers).empty())
    return "has a pattern that is no version; write 2.30, 2.30.4 or 2.30+";
  return "";
}

// Says whether `wide` holds wherever `narrow` does. A pattern with no wildcard but * also matches
// the text of any narrower one. The patterns are in lower case.
bool Covers(const Condition& wide, const Condition& narrow) {
  if (wide.fact != narrow.fact) return false;
  if (wide.pattern == narrow.pattern) return true;
  if (!Contains(wide.pattern, "*") || wide.pattern.find_first_of("?[") != std::string_view::npos)
    return false;
  if (IsVersion(wide.fact) && wide.pattern == Concat(narrow.pattern, ".*")) return true;
  return Holds(wide, {{narrow.fact, {std::string(narrow.pattern)}}});
}

bool Covers(const EntryName& wide, const EntryName& narrow) {
  return std::ranges::all_of(wide.conditions, [&](const Condition& one) {
    return std::ranges::any_of(narrow.conditions, [&](auto& other) { return Covers(one, other); });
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
  std::string_view why;
  if (Uses(split, Fact::kNccl) && Uses(split, Fact::kRccl))
    why = "needs both nccl and rccl; make it two entries";
  for (const Condition& condition : split.conditions) {
    if (why.empty()) why = WhyNeverHolds(condition);
  }
  return why.empty() ? Problem()
                     : Finding{"bad-condition", "", Concat("applies on no node, since it ", why)};
}

Problem SplitsRanks(std::string_view name) {
  const EntryName split = SplitEntryName(name);
  const Parameter* parameter = FindParameter(split.plain);
  if (parameter == nullptr || !parameter->ranks_must_agree || !Uses(split, Fact::kHost))
    return std::nullopt;
  return Finding{"splits-ranks", "",
                 "depends on the host, and ranks that differ in it hang or fail; use a tag, and "
                 "give that to all of a job's nodes"};
}

std::map<std::string, Finding> FindTies(const Payload& payload) {
  struct Rival {
    const Entry* entry;
    EntryName name;
  };
  std::vector<std::string> lower_names;
  lower_names.reserve(payload.entries().size());
  std::map<std::pair<std::string_view, std::vector<int64_t>>, std::vector<Rival>> by_strength;
  std::map<std::string, Finding> ties;
  for (const Entry& entry : payload.entries()) {
    const auto [plain, conditions] = SplitEntryName(entry.name);
    if (conditions.empty() || plain == kLockListName) continue;
    const Rival own{&entry, SplitEntryName(lower_names.emplace_back(ToLower(entry.name)))};
    std::vector<Rival>& rivals = by_strength[{plain, StrengthOf(conditions)}];
    const auto tied = std::ranges::find_if(rivals, [&](const Rival& rival) {
      return (Covers(rival.name, own.name) || Covers(own.name, rival.name)) &&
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
