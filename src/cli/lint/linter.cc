#include "cli/lint/linter.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "cli/lint/conditions.h"
#include "cli/lint/grammars.h"
#include "cli/lint/integers.h"
#include "parameters/parameters.h"
#include "settings/name_filter.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

Problem StrayCharacters(std::string_view name, std::string_view value) {
  const char* what = nullptr;
  // A quote at one end is stray unless it pairs with one inside, as in: key="a b"
  for (const char quote : {'"', '\''}) {
    const bool unpaired = std::count(value.begin(), value.end(), quote) % 2 == 1;
    const int at_ends = (value.starts_with(quote) ? 1 : 0) + (value.ends_with(quote) ? 1 : 0);
    if (at_ends == 2 || (at_ends == 1 && unpaired)) what = "quotes around its value";
  }
  if (value.starts_with("\u201c") || value.starts_with("\u2018")) what = "quotes around its value";
  // The line end of a PEM key and the like is meant.
  const bool is_document = Contains(Trim(value), "\n");
  if (Trim(value) != value && !is_document) what = "white space or a line end around its value";
  if (Trim(name) != name) what = "white space around its name";
  if (what == nullptr) return std::nullopt;
  return Finding{.code = "stray-characters",
                 .message = Concat("has ", what, ", which counts as part of it; remove that")};
}

bool ShowsRccl(const Entry& entry) {
  return entry.name.starts_with("RCCL_") || entry.name.starts_with("HSA_") ||
         Contains(entry.name, "@rccl:");
}

// Every build has this name, so a file without it does not show its names.
bool ShowsItsNames(const Audience& audience) { return audience.names.contains("NCCL_DEBUG"); }

}  // namespace

Linter::Linter(const Payload& payload, const Audience& audience)
    : payload_(payload),
      audience_(audience),
      is_rccl_(audience.library.kind == Library::kUnknown
                   ? std::ranges::any_of(payload.entries(), ShowsRccl)
                   : audience.library.kind == Library::kRccl),
      real_names_(audience.names.begin(), audience.names.end()),
      ties_(FindTies(payload)) {
  if (ShowsItsNames(audience)) return;
  for (const Parameter& parameter : Parameters()) {
    if (HasHostPrefix(parameter.name)) real_names_.push_back(parameter.name);
  }
}

Problem Linter::UnknownName(std::string_view name) const {
  const Reader reader = ReaderOf(name);
  std::string_view meant;
  if (reader == Reader::kThisPlugin && name != kLockListName) {
    meant = NearestName(name, {kLockListName});
  } else if (reader == Reader::kUnknown && !audience_.names.contains(name)) {
    meant = NearestName(name, real_names_);
    // Our table may lack RCCL's newest names, so only an RCCL library can tell.
    const bool knows_rccl =
        !audience_.names.empty() && audience_.names.rbegin()->starts_with("RCCL_");
    if (meant.empty() &&
        (ToLower(Trim(name)).starts_with("nccl_") || (name.starts_with("RCCL_") && knows_rccl)))
      return Finding{"unknown-name", "",
                     "is not a known parameter, so NCCL never asks for it; unless another program "
                     "reads it, remove it"};
  }
  if (meant.empty()) return std::nullopt;
  return Finding{
      "unknown-name", "",
      Concat("is not a known parameter, so NCCL never asks for it; the nearest is ", meant)};
}

Problem Linter::MissingFromLibrary(std::string_view entry_name) const {
  const auto [name, conditions] = SplitEntryName(entry_name);
  const HostLibrary& library = audience_.library;
  const Parameter* parameter = FindParameter(name);
  const bool is_read =
      parameter == nullptr || !parameter->is_hosts || audience_.names.contains(name);
  if (is_read || !ShowsItsNames(audience_) || ReaderOf(name) == Reader::kThisPlugin)
    return std::nullopt;
  const Facts version = {{is_rccl_ ? Fact::kRccl : Fact::kNccl, {library.VersionText()}}};
  for (const Condition& condition : conditions) {
    if (IsVersion(condition.fact) && !Holds(condition, version)) return std::nullopt;
  }
  return Finding{"unknown-name", "",
                 Concat("is not a parameter of ", library.Describe(),
                        ", which never asks for it; remove it, or give it an nccl or rccl "
                        "condition that leaves this version out")};
}

// `show` prints a lock's names too, so they are no secret.
Problem Linter::UnknownLock(const Entry& entry) const {
  const Result<NameFilter> list = ParseNameFilter(Trim(entry.value.view()));
  int unknown = 0;
  for (const std::string& pattern : list->patterns()) {
    if (pattern.ends_with('*') || ReaderOf(pattern) != Reader::kUnknown ||
        audience_.names.contains(pattern))
      continue;
    if (++unknown > 8) break;  // So many are another program's, and each costs a search.
    if (const std::string_view meant = NearestName(pattern, real_names_); !meant.empty())
      return Finding{"unknown-name", "",
                     Concat("locks ", Printable(pattern),
                            ", which is not a known parameter; the nearest is ", meant)};
  }
  return std::nullopt;
}

Problem Linter::BadValue(const Entry& entry) const {
  const EntryName split = SplitEntryName(entry.name);
  const std::string_view name = split.plain;
  if (name == "NCCL_HOSTID" && !NamesOneHost(split)) {
    return Finding{"bad-value", "",
                   "is the same on several nodes, so NCCL takes them for one host; remove it"};
  }
  const Parameter* parameter = FindParameter(name);
  if (parameter == nullptr) return std::nullopt;
  if (parameter->reader == Reader::kNcclInteger)
    return BadInteger(*parameter, entry, payload_, is_rccl_);
  const std::string_view value = entry.value.view();
  // Quotes or spaces around a value have a finding of their own.
  if (StrayCharacters(name, value)) return std::nullopt;
  if (HasControlCharacter(value)) {
    return Finding{"bad-value", "",
                   "holds a line end or a control character, which NCCL takes as part of it; "
                   "remove that, and look for a quote that is not closed"};
  }
  if (name == "NCCL_IB_ADDR_RANGE") {
    const Entry* family = FindBeside(payload_, entry, "NCCL_IB_ADDR_FAMILY");
    if (family != nullptr && !value.empty() &&
        Contains(value, ":") != (family->value.view() == "AF_INET6"))
      return Finding{"bad-value", "",
                     "is not of NCCL_IB_ADDR_FAMILY, so NCCL ignores it; change one of them"};
  }
  return parameter->value_rule.empty()
             ? Problem()
             : BreaksGrammar(parameter->value_rule, entry.value, is_rccl_);
}

std::vector<Finding> Linter::Examine(const Entry& entry) const {
  const std::string_view name = SplitEntryName(entry.name).plain;
  Problem condition = BadCondition(entry.name);
  Problem unknown = name == kLockListName ? UnknownLock(entry) : MissingFromLibrary(entry.name);
  if (!unknown && !(condition && name == entry.name)) unknown = UnknownName(name);
  if (!condition && ties_.contains(entry.name)) condition = ties_.at(entry.name);
  const Problem stray =
      name == kLockListName ? Problem() : StrayCharacters(name, entry.value.view());
  std::vector<Finding> findings;
  for (const Problem& problem :
       {unknown, stray, BadValue(entry), condition, SplitsRanks(entry.name)}) {
    if (problem) findings.push_back({problem->code, entry.name, problem->message});
  }
  return findings;
}

}  // namespace env_vault
