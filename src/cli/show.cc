#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "host/guard.h"
#include "load/load.h"

namespace env_vault {
namespace {

std::vector<std::string> Shadowed(const Answer& answer) {
  std::vector<std::string> origins(answer.origins.size() - 1);
  std::transform(answer.origins.begin() + 1, answer.origins.end(), origins.begin(), DescribeOrigin);
  return origins;
}

Status PrintJson(const Snapshot& snapshot, const Resolution& resolution, bool reveal) {
  Json layers = Json::Array();
  for (const auto& [path, version] : snapshot.Paths()) {
    layers.Add(Json::Object({{"path", AsJsonString(path)},
                             {"version", version == 0 ? Json() : Json::Number(version)}}));
  }
  Json entries = Json::Array();
  for (const Answer& answer : resolution.answers) {
    entries.Add(Json::Object(
        {{"name", AsJsonString(answer.name)},
         {"value", reveal && answer.value ? AsJsonString(*answer.value) : Json()},
         {"source", AsJsonString(DescribeOrigin(answer.origins.front()))},
         {"shadows", StringsAsJson(Shadowed(answer))},
         {"entry", answer.entry == nullptr ? Json() : Json::String(answer.entry->name)},
         {"locked", Json::Boolean(answer.lock != nullptr)}}));
  }
  Json locks = Json::Array();
  for (const auto& [layer, pattern] : resolution.locks) {
    locks.Add(Json::Object(
        {{"pattern", Json::String(pattern)}, {"source", AsJsonString(DescribeOrigin(layer))}}));
  }
  return Print(Json::Object({{"layers", layers}, {"entries", entries}, {"locks", locks}}));
}

// Gives the winning entry's conditions, and the lock.
std::string Why(const Answer& answer) {
  std::vector<std::string> reasons;
  if (answer.entry != nullptr && answer.entry->name != answer.name)
    reasons.push_back(answer.entry->name.substr(answer.name.size()));
  if (answer.lock != nullptr) reasons.emplace_back("locked");
  return reasons.empty() ? "-" : Printable(Join(reasons, ","));
}

// The value comes last, since it may be long. Only conditions and locks bring the column WHY.
Status PrintTable(const Resolution& resolution, bool reveal) {
  std::vector<std::vector<std::string>> lines = {{"NAME", "SOURCE", "SHADOWS", "WHY", "VALUE"}};
  for (const Answer& answer : resolution.answers) {
    std::string value = "(unset)";
    if (answer.value) value = reveal ? Printable(*answer.value, SIZE_MAX) : kMasked;
    const std::string shadows = Printable(Join(Shadowed(answer), ","), SIZE_MAX);
    lines.push_back({Printable(answer.name), Printable(DescribeOrigin(answer.origins.front())),
                     shadows.empty() ? "-" : shadows, Why(answer), value});
  }
  for (const auto& [layer, pattern] : resolution.locks) {
    if (pattern.ends_with('*'))
      lines.push_back(
          {pattern, Printable(DescribeOrigin(layer)), "-", "locked", "(any other is unset)"});
  }
  if (resolution.facts.empty() && resolution.locks.empty()) {
    for (auto& line : lines) line.erase(line.end() - 2);
  }
  return Print(AlignColumns(std::move(lines)));
}

}  // namespace

Status RunShow(const Job& job, const ShowOptions& options) {
  const LoadResult load = Load(job.environment, SayProgress);
  Result<Resolution> resolution = ResolveJob(job, load);
  if (!resolution.ok()) return load.Failure(resolution.error());
  if (!resolution->facts.empty()) Say("goes by the facts: " + DescribeFacts(resolution->facts));
  if (!resolution->by_version.empty()) SayProgress(NeedsLibrary(resolution->by_version), true);
  if (options.all) {
    for (const OutsideAnswer& other : AnswerOtherParameters(*resolution, job.environment))
      resolution->answers.push_back(
          {.name = std::string(other.name), .value = other.value, .origins = {nullptr}});
  }
  return options.json ? PrintJson(*load.snapshot, *resolution, options.reveal)
                      : PrintTable(*resolution, options.reveal);
}

}  // namespace env_vault
