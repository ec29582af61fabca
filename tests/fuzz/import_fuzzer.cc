// A settings file of any dialect.

#include "fuzz/fuzz.h"
#include "import/import.h"
#include "json/writer.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

std::string AsJson(const Payload& payload) {
  JsonWriter json(JsonWriter::Style::kCompact);
  json.BeginObject();
  for (const Entry& entry : payload.entries()) {
    Require(IsVariableName(entry.name), "each name is a variable's");
    json.Key(entry.name).String(entry.value.view());
  }
  return std::string(json.EndObject().text().view());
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
