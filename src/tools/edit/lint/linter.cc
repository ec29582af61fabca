#include "tools/edit/lint/linter.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "job/conf_files.h"
#include "secret/condition.h"
#include "secret/parameters.h"
#include "settings/name_filter.h"
#include "tools/edit/lint/conditions.h"
#include "tools/edit/lint/device_list.h"
#include "tools/edit/lint/grammars.h"
#include "tools/edit/lint/integers.h"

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
  // The line end of a PEM key and the like is meant, and XLA splits its flags at white space.
  const bool is_document = Contains(Trim(value), "\n") || name == "XLA_FLAGS";
  if (Trim(value) != value && !is_document) what = "white space or a line end around its value";
  if (Trim(name) != name) what = "white space around its name";
  if (what == nullptr) return std::nullopt;
  return Finding{.code = "stray-characters",
                 .message = Concat("has ", what, ", which counts as part of it; remove that")};
}

Problem HoldsComment(std::string_view name, std::string_view value) {
  if (!IsKnownTuning(name) || !(Contains(value, " #") || Contains(value, "\t#")))
    return std::nullopt;
  return Finding{
      "bad-value", "",
      "ends in a comment, which counts as part of the value; give that a line of its own"};
}

// `echo >>` makes such a value in a file whose last line has no end.
bool HoldsAssignment(std::string_view value) {
  for (const std::string_view prefix : {"NCCL_", "RCCL_"}) {
    const size_t start = value.rfind(prefix, value.rfind('='));
    const size_t end = value.find('=', start);
    if (end != std::string_view::npos &&
        ReaderOf(value.substr(start, end - start)) != Reader::kUnknown)
      return true;
  }
  return false;
}

Problem NotForConfFile(std::string_view name, std::string_view value) {
  const std::string why = IsKnownTuning(name) ? WhyNotInConfFile(value) : "";
  if (why.empty()) return std::nullopt;
  return Finding{"not-for-conf", "", why + ", so `nccl-vault refresh` refuses it; shorten it"};
}

bool ShowsRccl(const Entry& entry) {
  return entry.name.starts_with("RCCL_") || entry.name.starts_with("HSA_") ||
         Contains(entry.name, "@rccl:");
}

// Every build has this name, so a file without it does not show its names.
bool ShowsItsNames(const Audience& audience) { return audience.names.contains("NCCL_DEBUG"); }

// The table has few of the other readers' names, and they have many that differ in one short word,
// as UCX_IB_GID_INDEX and UCX_RC_GID_INDEX do.
bool MayBeSibling(std::string_view name, std::string_view known) {
  const auto is_alike = [](std::string_view word, std::string_view other) {
    return word == other ||
           (std::max(word.size(), other.size()) <= 4 && ToLower(word) != ToLower(other) &&
            !std::ranges::is_permutation(word, other));
  };
  return name.ends_with(known.substr(known.rfind('_') + 1)) &&
         std::ranges::equal(Split(name, '_'), Split(known, '_'), is_alike);
}

std::vector<Finding> About(const Entry& entry, std::initializer_list<Problem> problems) {
  std::vector<Finding> findings;
  for (const Problem& problem : problems) {
    if (problem) findings.push_back({problem->code, entry.name, problem->message});
  }
  return findings;
}

}  // namespace

Problem UnfilledTemplate(std::string_view entry_name, std::string_view value) {
  const bool is_tuning = IsKnownTuning(SplitEntryName(entry_name).plain);
  if (!Contains(value, "<no value>") &&
      !(is_tuning && (value == "<nil>" || value.starts_with("{{"))))
    return std::nullopt;
  return Finding{
      "bad-value", "",
      "is a template that was not filled in, so its reader gets no setting; write the value"};
}

Linter::Linter(const Payload& payload, const Audience& audience)
    : audience_(audience),
      is_rccl_(audience.library.kind == Library::kUnknown
                   ? std::ranges::any_of(payload.entries(), ShowsRccl)
                   : audience.library.kind == Library::kRccl),
      real_names_(audience.names.begin(), audience.names.end()),
      bad_pairs_(FindBadPairs(payload, is_rccl_)) {
  for (const Parameter& parameter : Parameters()) {
    if (!HasNcclPrefix(parameter.name)) {
      others_names_.push_back(parameter.name);
    } else if (!ShowsItsNames(audience)) {
      real_names_.push_back(parameter.name);
    }
  }
}

std::string_view Linter::NameMeantBy(std::string_view name) const {
  const Reader reader = ReaderOf(name);
  if (reader == Reader::kThisPlugin)
    return name == kLockListName ? "" : NearestName(name, {kLockListName});
  if (FindParameter(name) != nullptr || audience_.names.contains(name)) return "";
  const std::string_view of_host = reader == Reader::kUnknown ? NearestName(name, real_names_) : "";
  if (!of_host.empty()) return of_host;
  const std::string_view meant = NearestName(name, others_names_);
  return MayBeSibling(name, meant) ? "" : meant;
}

Problem Linter::UnknownName(std::string_view name) const {
  if (const std::string_view meant = NameMeantBy(name); !meant.empty()) {
    return Finding{"unknown-name", "",
                   Concat("is not a known parameter, so ",
                          HasNcclPrefix(meant) ? "NCCL never asks for it" : "nothing reads it",
                          "; the nearest is ", meant)};
  }
  // Our table may lack RCCL's newest names, so only an RCCL library can tell.
  const bool knows_rccl =
      !audience_.names.empty() && audience_.names.rbegin()->starts_with("RCCL_");
  const bool is_librarys =
      ToLower(Trim(name)).starts_with("nccl_") || (name.starts_with("RCCL_") && knows_rccl);
  if (!is_librarys || ReaderOf(name) != Reader::kUnknown || audience_.names.contains(name))
    return std::nullopt;
  return Finding{"unknown-name", "",
                 "is not a known parameter, so NCCL never asks for it; unless another program "
                 "reads it, remove it"};
}

Problem Linter::MissingFromLibrary(std::string_view entry_name) const {
  const auto [name, conditions] = SplitEntryName(entry_name);
  const JobLibrary& library = audience_.library;
  const Parameter* parameter = FindParameter(name);
  const bool is_read =
      parameter == nullptr || !parameter->is_librarys || audience_.names.contains(name);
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
  if (Problem unfilled = UnfilledTemplate(entry.name, entry.value.view())) return unfilled;
  const std::string_view name = SplitEntryName(entry.name).plain;
  const std::string_view value = entry.value.view();
  const Parameter* parameter = FindParameter(name);
  if (parameter != nullptr && parameter->reader == Reader::kNcclInteger)
    return BadInteger(*parameter, entry.value, is_rccl_);
  if (Problem comment = HoldsComment(name, value); comment || parameter == nullptr) return comment;
  if (parameter->is_librarys && HoldsAssignment(value)) {
    return Finding{"bad-value", "",
                   "has another setting within its value; give that a line of its own"};
  }
  // Quotes or spaces around a value have a finding of their own.
  if (StrayCharacters(name, value)) return std::nullopt;
  if (HasControlCharacter(value)) {
    return Finding{"bad-value", "",
                   "holds a line end or a control character, which NCCL takes as part of it; "
                   "remove that, and look for a quote that is not closed"};
  }
  if (parameter->value_rule.empty()) return std::nullopt;
  Problem broken = BreaksGrammar(parameter->value_rule, entry.value, is_rccl_);
  if (broken || parameter->value_rule != "adapters" || !DeviceList(value).HasPrefixOfAnother())
    return broken;
  return Finding{"bad-value", "",
                 "has a name that starts another of its names, so NCCL takes every adapter that "
                 "starts so; put = before the list, after any ^"};
}

std::vector<Finding> Linter::Examine(const Entry& entry) const {
  const EntryName split = SplitEntryName(entry.name);
  const std::string_view name = split.plain;
  if (name == "NCCL_HOSTID" && !NamesOneHost(split)) {
    return {{"bad-value", entry.name,
             "is the same on several nodes, so NCCL takes them for one host; remove it"}};
  }
  const Problem condition = BadCondition(entry.name);
  Problem unknown = name == kLockListName ? UnknownLock(entry) : MissingFromLibrary(entry.name);
  if (!unknown && !(condition && name == entry.name)) unknown = UnknownName(name);
  const Problem stray =
      name == kLockListName ? Problem() : StrayCharacters(name, entry.value.view());
  Problem value = BadValue(entry);
  if (!value && !stray) value = NotForConfFile(name, entry.value.view());
  std::vector<Finding> findings =
      About(entry, {unknown, stray, value, condition, SplitsRanks(entry.name)});
  for (const BadPair& pair : bad_pairs_) {
    if (pair.finding.name == entry.name && !condition) findings.push_back(pair.finding);
  }
  return findings;
}

std::vector<Finding> Linter::ExamineVariable(const Entry& variable) const {
  const auto& [name, value] = variable;
  if (IsKnownTuning(name) && FindParameter(name) != nullptr)
    return About(variable, {StrayCharacters(name, value.view()), BadValue(variable)});
  return About(variable, {NameMeantBy(name).empty() ? Problem() : UnknownName(name),
                          HoldsComment(name, value.view())});
}

}  // namespace env_vault
