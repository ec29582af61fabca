#include "tools/explain/meanings.h"

#include <algorithm>

#include "base/text.h"
#include "secret/meaning.h"
#include "secret/resolve.h"
#include "tools/edit/import/one_run.h"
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

// Ranks need not agree on a private entry that is no tuning, nor on an image's NCCL_VERSION.
Agreement AgreementOf(const Given& given) {
  if (IsKnownTuning(given.name) || FindParameter(given.name) != nullptr)
    return AgreementOn(given.name);
  return HasNcclPrefix(given.name) && !BelongsToOneRun(given.name, "") ? AgreementOn(given.name)
                                                                       : Agreement::kOwn;
}

// Only the entries can tell whether hidden values are the same.
std::string MeaningOfHidden(const Given& given) {
  // Two entries may hold the same, which is too little for a fault.
  if (RanksMustAgree(given.name)) return "?";
  return Concat("?", given.source.substr(0, given.source.find_last_of("@#")), given.condition);
}

}  // namespace

Interpreter::Interpreter(const std::set<const Start*>& starts, bool several) {
  std::map<std::string_view, const Given*> first_hidden;
  for (const Start* start : starts) {
    for (const Given* given : start->settings) {
      if (!given->is_secret || !several) continue;
      const Given* first = first_hidden.emplace(given->name, given).first->second;
      if (given->source == kEnvironmentSource || given->source == "next" ||
          given->source != first->source || given->condition != first->condition)
        uncompared_[given->name] = AgreementOf(*given);
    }
  }
}

Meanings Interpreter::Of(const Start& start) {
  const bool is_rccl = start.library.starts_with("rccl");
  Meanings meanings;
  for (const Given* given : start.settings) {
    auto [known, is_new] = known_.try_emplace({given, is_rccl});
    if (is_new) {
      known->second = {
          given, AgreementOf(*given),
          given->is_secret ? MeaningOfHidden(*given) : MeaningOfPublic(*given, is_rccl)};
    }
    meanings[given->name] = known->second;
  }
  for (const auto& [older, newer] : kOlderNames) {
    auto entry = meanings.extract(older);
    if (entry && (!meanings.contains(newer) || LeavesItToOlderName(meanings[newer].given->value)))
      meanings[newer] = std::move(entry.mapped());
  }
  return meanings;
}

}  // namespace env_vault
