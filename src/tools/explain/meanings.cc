#include "tools/explain/meanings.h"

#include <algorithm>

#include "base/text.h"
#include "secret/meaning.h"
#include "secret/resolve.h"
#include "tools/edit/lint/meaning.h"

namespace env_vault {
namespace {

std::string MeaningOfValue(std::string_view name, const std::optional<std::string>& value,
                           bool is_rccl) {
  const std::optional<std::string> text = value ? MeaningOf(name, value->c_str(), is_rccl) : value;
  return text ? "=" + *text : "";
}

std::string MeaningOfPublic(const Given& given, bool is_rccl) {
  std::string own = MeaningOfValue(given.name, given.value, is_rccl);
  if (!given.by_getenv) return own;
  std::string seen = MeaningOfValue(given.name, *given.by_getenv, is_rccl);
  if (!AsksThePlugin(ReaderOf(given.name))) return seen;
  return seen == own ? own : Concat(own, "\ngetenv", seen);
}

// Ranks need not agree on a private entry that is no tuning.
Agreement AgreementOf(const Given& given) {
  const bool is_compared =
      !given.mark.empty() || IsKnownTuning(given.name) || FindParameter(given.name) != nullptr;
  return is_compared ? AgreementOn(given.name) : Agreement::kOwn;
}

bool IsFromEnvironment(std::string_view source) {
  return source == kEnvironmentSource || source == "next";
}

}  // namespace

Interpreter::Interpreter(const std::set<const Start*>& starts) {
  const auto of_first_release = std::ranges::count(starts, true, &Start::is_of_first_release);
  const bool is_mixed = of_first_release > 0 && of_first_release < std::ssize(starts);
  for (const Start* start : starts) {
    for (const Given* given : start->settings) {
      // 0.2.0 knew only the values of NCCL's and RCCL's own parameters.
      const bool is_unrecorded =
          is_mixed && !(HasNcclPrefix(given->name) && FindParameter(given->name) != nullptr);
      if (!given->is_secret && !is_unrecorded) continue;
      Hidden& hidden = hidden_[given->name];
      hidden.is_unrecorded = is_unrecorded;
      auto& [counts, usual] = hidden.marks[given->mark.empty() ? std::string_view() : start->key];
      const int64_t count = ++counts[given->mark];
      if (count > counts[usual]) usual = given->mark;
      hidden.entries.emplace(given->source, given->condition);
      const bool has_one_key = hidden.marks.size() == 1 && !given->mark.empty() && !is_unrecorded;
      const bool has_one_entry = hidden.entries.size() == 1 && !IsFromEnvironment(given->source);
      if (!has_one_key && !has_one_entry && starts.size() > 1)
        uncompared_[given->name] = AgreementOf(*given);
    }
  }
}

// Marks under one key tell whether the values are the same. Between keys, only the entries can.
std::string Interpreter::OfHidden(const Given& given, std::string_view key,
                                  const Hidden& hidden) const {
  if (hidden.is_unrecorded && IsFromEnvironment(given.source)) return "";
  if (!given.mark.empty() && !hidden.is_unrecorded) {
    if (hidden.marks.size() == 1 || hidden.marks.at(key).usual != given.mark)
      return "#" + given.mark;
  }
  // Two entries may hold the same, which is too little for a fault.
  if (RanksMustAgree(given.name)) return "?";
  return Concat("?", given.source.substr(0, given.source.rfind('@')), given.condition);
}

Meanings Interpreter::Of(const Start& start) {
  const bool is_rccl = start.library.starts_with("rccl");
  Meanings meanings;
  for (const Given* given : start.settings) {
    auto [known, is_new] = known_.try_emplace({given, is_rccl});
    if (is_new) known->second = {given, AgreementOf(*given), MeaningOfPublic(*given, is_rccl)};
    Meaning& meaning = meanings[given->name] = known->second;
    const auto hidden = hidden_.find(given->name);
    if (hidden != hidden_.end() &&
        (given->is_secret || (hidden->second.is_unrecorded && given->value)))
      meaning.text = OfHidden(*given, start.key, hidden->second);
  }
  for (const auto& [older, newer] : kOlderNames) {
    auto entry = meanings.extract(older);
    if (entry && (!meanings.contains(newer) || LeavesItToOlderName(meanings[newer].given->value)))
      meanings[newer] = std::move(entry.mapped());
  }
  return meanings;
}

}  // namespace env_vault
