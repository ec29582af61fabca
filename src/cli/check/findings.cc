#include "cli/check/findings.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

using Problem = std::optional<Finding>;

// NCCL calls strtoll with base 0, and does not look at what is left over.
Problem MisreadInteger(const WipedText& value) {
  if (value.empty()) return std::nullopt;  // NCCL takes its default.
  char* end = nullptr;
  errno = 0;
  const long long read = strtoll(value.c_str(), &end, 0);
  const bool overflows = errno != 0;
  const char* how = nullptr;
  if (end == value.c_str()) {
    how = "is not a number, so NCCL reads it as 0";
  } else if (overflows) {
    how = "is too large for 64 bits, so NCCL ignores it";
  } else if (!Trim(end).empty()) {
    how = "has more than digits, and NCCL drops all from the first other character on";
  } else if (!Contains(ToLower(value.view()), "x") && read != strtoll(value.c_str(), nullptr, 10)) {
    how = "starts with a zero, so NCCL reads it as octal";
  } else {
    return std::nullopt;
  }
  return Finding{.code = "misread-integer",
                 .message = Concat(how, "; write a plain decimal integer")};
}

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

// Any list replaces the default of `env` and `exec`, and the auto that `exec --plugin` sets. So a
// name comes with auto, unless the user has a list without it.
std::string AddToExport(const Answer& answer, const Settings& settings) {
  const std::string& name = answer.name;
  std::string words =
      settings.exports.patterns.empty() || settings.ExportsAuto() ? "auto," + name : name;
  if (answer.reader != Reader::kUnknown && AutoPasses(name)) words = "auto";
  return Concat("add ", words, " to NCCL_ENV_VAULT_EXPORT");
}

Problem UnknownName(const Answer& answer, const Settings& settings,
                    const std::set<std::string>& library_names) {
  const std::string& name = answer.name;
  // Our table may lack RCCL's newest names, so only an RCCL library can tell.
  const bool knows_rccl = !library_names.empty() && library_names.rbegin()->starts_with("RCCL_");
  // A prefix in EXPORT may match a misspelling by chance. The full name there is meant.
  const bool is_meant = std::ranges::count(settings.exports.patterns, name) > 0;
  if (is_meant || (name.starts_with("RCCL_") && !knows_rccl)) return std::nullopt;
  std::vector<std::string_view> known(library_names.begin(), library_names.end());
  for (const Parameter& parameter : Parameters()) known.push_back(parameter.name);
  return Finding{
      .code = "unknown-name",
      .message = Concat("is not a known parameter; the nearest is ", NearestName(name, known),
                        IsVariableName(name)
                            ? "; if another plugin reads it, " + AddToExport(answer, settings)
                            : "")};
}

std::string HowToDeliver(const Answer& answer, const Settings& settings) {
  if (!IsVariableName(answer.name) || answer.name == "auto")
    return "rename it, since it cannot be exported";
  if (!ReadsBeforePlugins(answer.reader)) return AddToExport(answer, settings);
  const bool is_passed = settings.exports.patterns.empty()
                             ? AutoPasses(answer.name)
                             : answer.by_command != Export::kNotListed;
  return Concat(is_passed ? "" : AddToExport(answer, settings) + ", and ",
                "start the job with `nccl-vault exec --plugin`");
}

Problem MissesReader(const Answer& answer, const Settings& settings) {
  if (answer.reaches_reader) return std::nullopt;
  const std::string advice = HowToDeliver(answer, settings);
  switch (answer.reader) {
    case Reader::kThisPlugin:
      return Finding{"own-setting", "",
                     "is a setting of the plugin, which a secret never changes; move it to the "
                     "environment or nccl.conf"};
    case Reader::kNcclEarly:
      return Finding{"too-early", "", "is fixed before NCCL loads plugins; " + advice};
    case Reader::kProcess:
      return Finding{"never-asked", "",
                     "is read from the environment, often before NCCL starts; " + advice};
    case Reader::kUnknown:
      return Finding{
          "never-asked", "",
          "is not a name that NCCL asks for; unless a plugin reads it through get.h, " + advice};
    default:
      return Finding{"never-asked", "",
                     "is read with plain getenv, by a net plugin or by RCCL; " + advice};
  }
}

Problem Overrides(const Answer& answer, bool is_asked_for) {
  const bool takes_effect = is_asked_for || answer.by_plugin == Export::kYes;
  if (answer.conflict != Conflict::kSecretWins || !takes_effect) return std::nullopt;
  return Finding{"overrides-environment", "",
                 "overrides another value in the environment or nccl.conf; unset it there, or "
                 "change the secret"};
}

}  // namespace

std::vector<Finding> FindProblems(const std::vector<Answer>& answers, const Settings& settings,
                                  const std::set<std::string>& library_names) {
  std::vector<Finding> findings;
  for (const Answer& answer : answers) {
    const std::string& name = answer.name;
    const WipedText value(answer.served.value_or(""));
    const bool is_unknown = answer.reader == Reader::kUnknown;
    const bool only_library_knows = is_unknown && library_names.contains(name);
    const bool is_asked_for = AsksThePlugin(answer.reader) || only_library_knows;
    const bool looks_like_parameter =
        ToLower(Trim(name)).starts_with("nccl_") || name.starts_with("RCCL_");
    Problem unread;
    // A lock on a prefix may cover variables that nothing here reads, such as an image's
    // NCCL_VERSION.
    if (!only_library_knows && (answer.served || !is_unknown)) {
      unread = is_unknown && looks_like_parameter ? UnknownName(answer, settings, library_names)
                                                  : MissesReader(answer, settings);
    }
    for (const Problem& problem :
         {unread, StrayCharacters(name, value.view()),
          answer.reader == Reader::kNcclInteger ? MisreadInteger(value) : Problem(),
          Overrides(answer, is_asked_for)}) {
      if (problem)
        findings.push_back(
            {problem->code, answer.entry == nullptr ? name : answer.entry->name, problem->message});
    }
  }
  return findings;
}

std::vector<Finding> FindSetupProblems(const Settings& settings, const std::string& displaced) {
  std::vector<Finding> findings;
  if (!displaced.empty()) {
    findings.push_back(
        {"displaced-plugin", "NCCL_ENV_PLUGIN",
         Concat("keeps the host from loading another env plugin; set NCCL_ENV_VAULT_NEXT to ",
                Quoted(displaced), ", or to none to do without it")});
  }
  if (settings.kv.pins_are_unused) {
    findings.push_back({"unused-pin", "NCCL_ENV_VAULT_PINNED",
                        "lists none of the paths, so ranks may read different versions; set it to "
                        "the output of `nccl-vault pin`, or unset it"});
  }
  return findings;
}

}  // namespace env_vault
