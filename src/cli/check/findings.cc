#include "cli/check/findings.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>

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

Problem StrayCharacters(const Entry& entry) {
  const std::string_view value = entry.value.view();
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
  if (Trim(entry.name) != entry.name) what = "white space around its name";
  if (what == nullptr) return std::nullopt;
  return Finding{.code = "stray-characters",
                 .message = Concat("has ", what, ", which counts as part of it; remove that")};
}

Problem UnknownName(const std::string& name, const Settings& settings,
                    const std::set<std::string>& library_names) {
  // Only an RCCL library can tell RCCL's names.
  const bool knows_rccl = !library_names.empty() && library_names.rbegin()->starts_with("RCCL_");
  // A prefix in EXPORT may match a misspelling by chance. The full name there is meant.
  const bool is_meant = std::ranges::count(settings.exports.patterns, name) > 0;
  if (is_meant || (name.starts_with("RCCL_") && !knows_rccl)) return std::nullopt;
  std::vector<std::string_view> known(library_names.begin(), library_names.end());
  for (const Parameter& parameter : Parameters()) known.push_back(parameter.name);
  return Finding{
      .code = "unknown-name",
      .message = Concat("is not a known parameter; the nearest is ", NearestName(name, known),
                        "; if another plugin reads it, name it in NCCL_ENV_VAULT_EXPORT")};
}

Problem MissesReader(const Answer& answer) {
  if (answer.reaches_reader) return std::nullopt;
  switch (answer.reader) {
    case Reader::kThisPlugin:
      return Finding{"own-setting", "",
                     "is a setting of the plugin, which a secret never changes; set it in the "
                     "environment or nccl.conf"};
    case Reader::kNcclEarly:
      return Finding{"too-early", "",
                     "is fixed before NCCL loads plugins; use `nccl-vault exec` or `env`"};
    case Reader::kProcess:
      return Finding{
          "never-asked", "",
          "is read from the environment, often before NCCL starts; use `nccl-vault exec` or `env`"};
    case Reader::kOtherPlugin:
      return Finding{
          "never-asked", "",
          "is read by another plugin with plain getenv; add it to NCCL_ENV_VAULT_EXPORT"};
    default:
      return Finding{
          "never-asked", "",
          "is not a name that NCCL asks for; unless a plugin reads it through get.h, add it to "
          "NCCL_ENV_VAULT_EXPORT, or use that with `nccl-vault exec` or `env`"};
  }
}

Problem Overrides(const Answer& answer, bool is_asked_for) {
  const bool takes_effect = is_asked_for || answer.by_plugin == Export::kYes;
  if (answer.conflict != Conflict::kSecretWins || !takes_effect) return std::nullopt;
  return Finding{"overrides-environment", "",
                 "overrides another value in the environment or nccl.conf; remove one, or set "
                 "NCCL_ENV_VAULT_PRECEDENCE=env"};
}

}  // namespace

std::vector<Finding> FindProblems(const std::vector<Answer>& answers, const Settings& settings,
                                  const std::set<std::string>& library_names) {
  std::vector<Finding> findings;
  for (const Answer& answer : answers) {
    const auto& [name, value] = *answer.entry;
    const bool is_unknown = answer.reader == Reader::kUnknown;
    const bool is_early =
        answer.reader == Reader::kNcclEarly || answer.reader == Reader::kThisPlugin;
    const bool is_asked_for =
        AsksThePlugin(answer.reader) || (!is_early && library_names.contains(name));
    const bool looks_like_parameter =
        ToLower(Trim(name)).starts_with("nccl_") || name.starts_with("RCCL_");
    Problem unread;
    if (!is_asked_for) {
      unread = is_unknown && looks_like_parameter ? UnknownName(name, settings, library_names)
                                                  : MissesReader(answer);
    }
    for (const Problem& problem :
         {unread, StrayCharacters(*answer.entry),
          answer.reader == Reader::kNcclInteger ? MisreadInteger(value) : Problem(),
          Overrides(answer, is_asked_for)}) {
      if (problem) findings.push_back({problem->code, name, problem->message});
    }
  }
  return findings;
}

}  // namespace env_vault
