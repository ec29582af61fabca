#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job.h"
#include "cli/job_environment.h"
#include "json/writer.h"

namespace env_vault {
namespace {

struct Row {
  std::string_view name;
  std::string_view value;
  std::string source;
  std::vector<std::string> shadows;
};

std::vector<Row> RowsOf(const Job& job, const Environment& environment) {
  std::vector<Row> rows;
  for (const Entry* entry : job.snapshot.Entries()) {
    Row row{.name = entry->name, .value = entry->value.view()};
    std::vector<std::string> holders;  // The winner first.
    for (const Layer& layer : job.snapshot.layers) {
      if (layer.payload.Find(entry->name) != nullptr)
        holders.push_back(FormatSecretPath(layer.source));
    }
    if (const std::optional<std::string_view> own = environment.Find(entry->name)) {
      const bool wins = job.settings.precedence == Precedence::kEnvironment;
      holders.insert(wins ? holders.begin() : holders.end(), "environment");
      if (wins) row.value = *own;
    }
    row.source = holders.front();
    row.shadows.assign(holders.begin() + 1, holders.end());
    rows.push_back(std::move(row));
  }
  return rows;
}

// A path, or a value from the environment, may hold any bytes. JSON may not.
std::string AsUtf8(std::string_view text) {
  return IsValidUtf8(text) ? std::string(text) : Printable(text, SIZE_MAX);
}

Status PrintJson(const Snapshot& snapshot, const std::vector<Row>& rows, bool reveal) {
  JsonWriter json(JsonWriter::Style::kIndented);
  json.BeginObject().Key("layers").BeginArray();
  for (const Layer& layer : snapshot.layers) {
    json.BeginObject().Key("path").String(AsUtf8(layer.source.path)).Key("version");
    (layer.source.version == 0 ? json.Null() : json.Number(layer.source.version)).EndObject();
  }
  json.EndArray().Key("entries").BeginArray();
  for (const Row& row : rows) {
    json.BeginObject().Key("name").String(row.name).Key("value");
    reveal ? json.String(AsUtf8(row.value)) : json.Null();
    json.Key("source").String(AsUtf8(row.source)).Key("shadows").BeginArray();
    for (const std::string& shadowed : row.shadows) json.String(AsUtf8(shadowed));
    json.EndArray().EndObject();
  }
  return Print(Concat(json.EndArray().EndObject().text().view(), "\n"));
}

// The value comes last, since it may be long.
Status PrintTable(const std::vector<Row>& rows, bool reveal) {
  constexpr size_t kColumns = 4;
  std::vector<std::vector<std::string>> lines = {{"NAME", "SOURCE", "SHADOWS", "VALUE"}};
  for (const Row& row : rows) {
    lines.push_back({Printable(row.name), Printable(row.source),
                     row.shadows.empty() ? "-" : Printable(Join(row.shadows, ","), SIZE_MAX),
                     reveal ? Printable(row.value, SIZE_MAX) : "********"});
  }
  for (size_t column = 0; column + 1 < kColumns; ++column) {
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line[column].size());
    for (auto& line : lines) line[column].resize(width, ' ');
  }
  std::string text;
  for (const auto& line : lines) text += Join(line, "  ") + "\n";
  return Print(text);
}

}  // namespace

Status RunShow(const ShowOptions& options) {
  const JobEnvironment environment;
  const Result<Job> job = LoadJob(environment.view());
  if (!job.ok()) return job.error();
  const std::vector<Row> rows = RowsOf(*job, environment.view());
  return options.json ? PrintJson(job->snapshot, rows, options.reveal)
                      : PrintTable(rows, options.reveal);
}

}  // namespace env_vault
