// A settings file of any dialect.

#include "base/json.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "settings/name_filter.h"
#include "tools/edit/import/settings_file.h"
#include "tools/edit/lint/linter.h"

namespace env_vault {
namespace {

bool Passed(const FileResult<Payload>& result) {
  if (!result.ok()) RequireOneLine(result.error().AsError().message);
  return result.ok();
}

std::string AsJson(const Payload& payload) {
  const Audience anyone;
  const Linter linter(payload, anyone);
  for (const Entry& entry : payload.entries()) {
    Require(IsVariableName(entry.name.substr(0, entry.name.find('@'))),
            "each name is a variable's");
    for (const Finding& finding : linter.Examine(entry))
      Require(!HasControlCharacter(Describe(finding)), "a finding is one line");
  }
  return std::string(CompactJson(ToJson(payload)).view());
}

}  // namespace

void Fuzz(std::string_view input) {
  const FileResult<Payload> piped = ImportSettings(input, "");
  const FileResult<Payload> profile = ImportSettings(input, "profile.sh");
  const bool is_profile = Passed(profile);
  if (!Passed(piped)) return;
  const std::string json = AsJson(*piped);
  if (is_profile) Require(AsJson(*profile) == json, "a file's name never changes a value");
  const FileResult<Payload> again = ImportSettings(json, "");
  Require(again.ok() && AsJson(*again) == json, "the output imports as itself");
}

}  // namespace env_vault
