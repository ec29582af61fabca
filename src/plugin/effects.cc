#include "plugin/effects.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

constexpr size_t kFullLineBytes = 500;

}  // namespace

std::vector<Table::Item> MeetEnvironment(const Table& table, const Settings& settings,
                                         const Environment& environment, Reporter& reporter) {
  const bool vault_wins = settings.precedence == Precedence::kVault;
  std::vector<Table::Item> exports;
  std::vector<std::string_view> differing;
  std::vector<std::string_view> exported;
  std::vector<std::string_view> withheld;
  for (const Table::Item& entry : table.Items()) {
    const std::optional<std::string_view> own = environment.Find(entry.name);
    if (own && *own != entry.value) differing.push_back(entry.name);

    if (!settings.exports.Matches(entry.name) || (own && !vault_wins)) continue;
    const bool allowed = MayEnterEnvironment(entry.name);
    if (allowed) exports.push_back(entry);
    (allowed ? exported : withheld).push_back(entry.name);
  }

  const auto inform = [&](std::string_view heading, const std::vector<std::string_view>& names) {
    for (const std::string& line : ListNames(heading, names)) reporter.Inform(line);
  };
  inform(vault_wins ? "overrides the environment for" : "yields to the environment for", differing);
  inform("exports", exported);
  inform("never exports its own settings, or what is no variable name", withheld);
  return exports;
}

std::vector<std::string> ListNames(std::string_view heading,
                                   const std::vector<std::string_view>& names) {
  std::vector<std::string> lines;
  for (const std::string_view name : names) {
    if (lines.empty() || lines.back().size() > kFullLineBytes) {
      lines.push_back(Concat(heading, ": ", Printable(name)));
    } else {
      lines.back() += ", " + Printable(name);
    }
  }
  return lines;
}

}  // namespace env_vault
