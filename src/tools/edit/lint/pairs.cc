#include "tools/edit/lint/pairs.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "tools/edit/lint/meaning.h"
#include "tools/edit/lint/nodes.h"

namespace env_vault {
namespace {

struct PairRule {
  std::string_view one;
  std::string_view other;
  std::function<bool(const std::string&, const std::string&)> is_broken;  // By their meanings.
  std::string_view code;
  std::string_view effect;
};

int64_t Count(const std::string& meaning) {
  return std::min<int64_t>(ParseDecimal(meaning).value_or(0), INT32_MAX);
}

bool IsAbove(const std::string& least, const std::string& most) {
  return Count(most) > 0 && Count(least) > Count(most);
}

// The head of parameters.tsv has the forms.
PairRule ParsePairRule(std::string_view name, std::string_view text) {
  if (text.starts_with('<'))
    return {name, text.substr(1), IsAbove, "conflict",
            "the minimum is above the maximum, which then has no effect"};
  if (text.starts_with('='))
    return {name, text.substr(1), std::not_equal_to(), "conflict",
            "the newer name hides the older"};
  const std::string_view when = text.substr(0, text.find(':'));
  text.remove_prefix(when.size() + 1);
  const size_t sign = text.find_first_of("=!");
  const auto cancels = [=](const std::string& own, const std::string& other) {
    const bool is_listed = std::ranges::count(Split(text.substr(sign + 1), '|'), other) > 0;
    return own == when && is_listed == (text[sign] == '=');
  };
  return {name, text.substr(0, sign), cancels, "conflict", "one turns off what the other asks for"};
}

std::vector<PairRule> PairRules() {
  std::vector<PairRule> rules = {
      {"NCCL_MIN_CTAS", "NCCL_MAX_CTAS", IsAbove, "out-of-range",
       "the minimum is above the maximum, so NCCL lowers it"},
      {"NCCL_SOCKET_NTHREADS", "NCCL_NSOCKS_PERTHREAD",
       [](auto& threads, auto& sockets) { return Count(threads) * Count(sockets) > 64; },
       "out-of-range", "their product is more than 64, so NCCL uses fewer sockets"},
      {"NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE",
       [](auto& family, auto& range) { return Contains(range, ":") != (family == "AF_INET6"); },
       "bad-value", "the range is of another family, so NCCL ignores it"}};
  for (const Parameter& parameter : Parameters()) {
    for (const std::string_view text : Split(parameter.pair_rules, ' '))
      rules.push_back(ParsePairRule(parameter.name, text));
  }
  return rules;
}

class PairSearch {
 public:
  explicit PairSearch(const Payload& payload) {
    for (const Entry& entry : payload.entries()) {
      auto [name, conditions] = SplitEntryName(entry.name);
      std::vector<int64_t> strength = StrengthOf(conditions);
      if (name != kLockListName)
        by_name_[name].push_back({&entry, std::move(conditions), std::move(strength)});
    }
  }

  void FindTies() {
    for (const auto& [name, rivals] : by_name_) {
      for (auto later = rivals.begin(); later != rivals.end(); ++later) {
        const auto ties = [&, &name = name](const Candidate& earlier) {
          return earlier.strength == later->strength &&
                 earlier.entry->value.view() != later->entry->value.view() &&
                 AddIfMet(name, earlier, name, *later, "bad-condition", "ties with",
                          "the secret fails there; remove one, or give one a stronger condition");
        };
        static_cast<void>(std::any_of(rivals.begin(), later, ties));
      }
    }
  }

  void Hold(const PairRule& rule, bool is_rccl) {
    const auto meanings = [&](std::string_view name) {
      std::vector<std::pair<const Candidate*, std::string>> list;
      for (const Candidate& one : by_name_[name]) {
        if (auto meaning = MeaningOf(name, one.entry->value.c_str(), is_rccl))
          list.emplace_back(&one, *meaning);
      }
      return list;
    };
    const auto others = meanings(rule.other);
    for (const auto& [one, of_one] : meanings(rule.one)) {
      for (const auto& [other, of_other] : others) {
        if (rule.is_broken(of_one, of_other) &&
            AddIfMet(rule.one, *one, rule.other, *other, rule.code, "conflicts with",
                     Concat(rule.effect, "; change one of them")))
          break;
      }
    }
  }

  std::vector<BadPair> Take() && { return std::move(found_); }

 private:
  struct Candidate {
    const Entry* entry;
    std::vector<Condition> conditions;
    std::vector<int64_t> strength;
  };

  bool IsBeaten(std::string_view name, const Candidate& one, const Facts& node) {
    return std::ranges::any_of(by_name_[name], [&](const Candidate& rival) {
      return rival.strength > one.strength && nodes_.Applies(rival.conditions, node);
    });
  }

  // Adds the two if some node gets both.
  bool AddIfMet(std::string_view name, const Candidate& one, std::string_view other_name,
                const Candidate& other, std::string_view code, std::string_view verb,
                std::string_view effect) {
    const std::optional<Facts> node =
        nodes_.Find(one.conditions, other.conditions, [&](const Facts& facts) {
          return !IsBeaten(name, one, facts) && !IsBeaten(other_name, other, facts);
        });
    if (!node) return false;
    const auto [earlier, later] = std::minmax(one.entry, other.entry);
    found_.push_back(
        {earlier,
         {code, later->name,
          Concat(verb, " ", Quoted(earlier->name),
                 node->empty() ? "" : " on a node with " + DescribeFacts(*node), ": ", effect)}});
    return true;
  }

  std::map<std::string_view, std::vector<Candidate>> by_name_;
  NodeSearch nodes_;
  std::vector<BadPair> found_;
};

}  // namespace

std::vector<BadPair> FindBadPairs(const Payload& payload, bool is_rccl) {
  PairSearch search(payload);
  for (const PairRule& rule : PairRules()) search.Hold(rule, is_rccl);
  search.FindTies();
  return std::move(search).Take();
}

}  // namespace env_vault
