#include "check/findings.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "base/text.h"

namespace env_vault {
namespace {

using Problem = std::optional<Finding>;

// NCCL calls strtoll with base 0, and does not look at what is left over.
Problem MisreadInteger(const Secret& value) {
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

// Whether anything will read the entry.
Problem Unread(const Entry& entry, const Settings& settings, const Environment& environment,
               const KnownNames& known) {
  const std::string& name = entry.name;
  if (IsSettingName(name)) {
    return Finding{.code = "own-setting",
                   .message =
                       "is a setting of the plugin, which a secret never changes; set it in "
                       "the environment or nccl.conf"};
  }
  // As under `nccl-vault exec`.
  const bool in_environment = environment.Find(name) == entry.value.view();
  const bool exported = settings.exports.Matches(name);
  const auto unless = [](bool applies, std::string_view code, std::string message) {
    return applies ? Problem() : Finding{.code = code, .message = std::move(message)};
  };
  switch (known.ReaderOf(name)) {
    case Reader::kNcclText:
    case Reader::kNcclInteger:
      return std::nullopt;
    case Reader::kNcclEarly:
      return unless(in_environment, "too-early",
                    "is fixed before NCCL loads plugins; use `nccl-vault exec` or `env`");
    case Reader::kProcess:
      return unless(
          in_environment, "never-asked",
          "is read from the environment, often before NCCL starts; use `nccl-vault exec` or `env`");
    case Reader::kOtherPlugin:
      return unless(in_environment || exported, "never-asked",
                    "is read by another plugin with plain getenv; add it to NCCL_ENV_VAULT_EXPORT");
    case Reader::kUnknown:
      break;
  }
  // Only an RCCL library can tell RCCL's names.
  if (name.starts_with("RCCL_") && !known.HasPrefix("RCCL_")) return std::nullopt;
  if (ToLower(Trim(name)).starts_with("nccl_") || name.starts_with("RCCL_")) {
    // A prefix in EXPORT may match a misspelling by chance. The full name there is meant.
    const std::vector<std::string>& listed = settings.exports.patterns;
    return unless(std::find(listed.begin(), listed.end(), name) != listed.end(), "unknown-name",
                  Concat("is not a known parameter; the nearest is ", known.Nearest(name),
                         "; if another plugin reads it, name it in NCCL_ENV_VAULT_EXPORT"));
  }
  return unless(
      in_environment || exported, "never-asked",
      "is not a name that NCCL asks for; unless a plugin reads it through get.h, add it to "
      "NCCL_ENV_VAULT_EXPORT, or use that with `nccl-vault exec` or `env`");
}

Problem Overrides(const Entry& entry, const Settings& settings, const Environment& environment,
                  Reader reader) {
  const std::optional<std::string_view> own = environment.Find(entry.name);
  const bool takes_effect = reader == Reader::kNcclText || reader == Reader::kNcclInteger ||
                            settings.exports.Matches(entry.name);
  if (!own || *own == entry.value.view() || !takes_effect || IsSettingName(entry.name) ||
      settings.precedence != Precedence::kVault) {
    return std::nullopt;
  }
  return Finding{.code = "overrides-environment",
                 .message =
                     "overrides another value in the environment or nccl.conf; remove one, "
                     "or set NCCL_ENV_VAULT_PRECEDENCE=env"};
}

}  // namespace

std::vector<Finding> FindProblems(const std::vector<const Entry*>& entries,
                                  const Settings& settings, const Environment& environment,
                                  const KnownNames& known) {
  std::vector<Finding> findings;
  for (const Entry* entry : entries) {
    const Reader reader = known.ReaderOf(entry->name);
    for (const Problem& problem :
         {Unread(*entry, settings, environment, known), StrayCharacters(*entry),
          reader == Reader::kNcclInteger ? MisreadInteger(entry->value) : Problem(),
          Overrides(*entry, settings, environment, reader)}) {
      if (problem) findings.push_back({problem->code, entry->name, problem->message});
    }
  }
  return findings;
}

}  // namespace env_vault
