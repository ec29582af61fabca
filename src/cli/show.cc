#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "load/load.h"

namespace env_vault {
namespace {

std::string DescribeOrigin(const Layer* layer) {
  return layer == nullptr ? "environment" : FormatSecretPath(layer->path);
}

std::vector<std::string> Shadowed(const Answer& answer) {
  std::vector<std::string> origins(answer.origins.size() - 1);
  std::transform(answer.origins.begin() + 1, answer.origins.end(), origins.begin(), DescribeOrigin);
  return origins;
}

// A path, or a value from the environment, may hold any bytes. JSON may not.
Json AsJsonString(std::string_view text) {
  return IsValidUtf8(text) ? Json::String(text) : Json::String(Printable(text, SIZE_MAX));
}

Status PrintJson(const Snapshot& snapshot, const std::vector<Answer>& answers, bool reveal) {
  Json layers = Json::Array();
  for (const auto& [path, version] : snapshot.Paths()) {
    layers.Add(Json::Object({{"path", AsJsonString(path)},
                             {"version", version == 0 ? Json() : Json::Number(version)}}));
  }
  Json entries = Json::Array();
  for (const Answer& answer : answers) {
    Json shadows = Json::Array();
    for (const std::string& origin : Shadowed(answer)) shadows.Add(AsJsonString(origin));
    entries.Add(
        Json::Object({{"name", Json::String(answer.entry->name)},
                      {"value", reveal && answer.value ? AsJsonString(*answer.value) : Json()},
                      {"source", AsJsonString(DescribeOrigin(answer.origins.front()))},
                      {"shadows", shadows}}));
  }
  return Print(IndentedJson(Json::Object({{"layers", layers}, {"entries", entries}})).view());
}

// The value comes last, since it may be long.
Status PrintTable(const std::vector<Answer>& answers, bool reveal) {
  std::vector<std::vector<std::string>> lines = {{"NAME", "SOURCE", "SHADOWS", "VALUE"}};
  for (const Answer& answer : answers) {
    std::string value = "(unset)";
    if (answer.value) value = reveal ? Printable(*answer.value, SIZE_MAX) : "********";
    const std::string shadows = Printable(Join(Shadowed(answer), ","), SIZE_MAX);
    lines.push_back({Printable(answer.entry->name),
                     Printable(DescribeOrigin(answer.origins.front())),
                     shadows.empty() ? "-" : shadows, value});
  }
  for (size_t column = 0; column + 1 < lines.front().size(); ++column) {
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line[column].size());
    for (auto& line : lines) line[column].resize(width, ' ');
  }
  std::string text;
  for (const auto& line : lines) text += Join(line, "  ") + "\n";
  return Print(text);
}

}  // namespace

Status RunShow(const Job& job, const ShowOptions& options) {
  const LoadResult load = Load(job.environment, SayProgress);
  if (!load.snapshot.ok()) return load.Failure();
  const std::vector<Answer> answers = Resolve(*load.snapshot, load.settings, job.environment);
  return options.json ? PrintJson(*load.snapshot, answers, options.reveal)
                      : PrintTable(answers, options.reveal);
}

}  // namespace env_vault
