// A settings file of any dialect.

#include "cli/import/settings_file.h"
#include "fuzz/fuzz.h"
#include "json/json.h"
#include "settings/name_filter.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

std::string AsJson(const Payload& payload) {
  for (const Entry& entry : payload.entries())
    Require(IsVariableName(SplitEntryName(entry.name).plain), "each name is a variable's");
  return std::string(CompactJson(ToJson(payload)).view());
}

}  // namespace

void Fuzz(std::string_view input) {
  const Result<Payload> piped = ImportSettings(input, "");
  const Result<Payload> profile = ImportSettings(input, "profile.sh");
  const bool is_profile = Passed(profile);
  if (!Passed(piped)) return;
  const std::string json = AsJson(*piped);
  if (is_profile) Require(AsJson(*profile) == json, "a file's name never changes a value");
  const Result<Payload> again = ImportSettings(json, "");
  Require(again.ok() && AsJson(*again) == json, "the output imports as itself");
}

}  // namespace env_vault
