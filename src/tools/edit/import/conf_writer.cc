#include "tools/edit/import/conf_writer.h"

#include "base/printable.h"
#include "base/text.h"
#include "secret/condition.h"
#include "tools/edit/import/settings_file.h"

namespace env_vault {
namespace {

std::string SectionOf(std::string_view entry_name) {
  const std::string_view conditions = entry_name.substr(SplitEntryName(entry_name).plain.size());
  return conditions.empty() ? "" : Concat("\n[", conditions.substr(1), "]\n");
}

// The reader itself says whether the value needs quotes.
std::optional<WipedText> LineOf(std::string_view entry_name, std::string_view value) {
  for (const WipedText& form : {WipedText(value), QuotedForShell(value)}) {
    WipedText line(SplitEntryName(entry_name).plain);
    line.Append('=').Append(form.view()).Append('\n');
    const FileResult<Payload> read =
        ImportSettings(WipedText(SectionOf(entry_name)).Append(line.view()).view(), "");
    const Entry* entry = read.ok() ? read->Find(entry_name) : nullptr;
    if (entry != nullptr && entry->value.view() == value && !HasControlCharacter(value))
      return line;
  }
  return std::nullopt;
}

}  // namespace

bool FitsConfFile(std::string_view entry_name, std::string_view value) {
  return LineOf(entry_name, value).has_value();
}

WipedText FormatConfFile(const Payload& payload) {
  std::map<std::string, WipedText> sections;
  for (const auto& [name, value] : payload.entries())
    sections[SectionOf(name)].Append(LineOf(name, value.view()).value_or(WipedText()).view());
  WipedText text;
  for (const auto& [section, lines] : sections) text.Append(section).Append(lines.view());
  return text;
}

}  // namespace env_vault
