#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/conf_files.h"
#include "launch/plan.h"
#include "tools/commands.h"
#include "tools/edit/plan.h"

namespace env_vault {
namespace {

std::vector<std::string> Shadowed(const Answer& answer) {
  const std::vector<std::string> sources = answer.Sources();
  return {sources.begin() + 1, sources.end()};
}

Status PrintJson(const Snapshot& snapshot, const Resolution& resolution, bool reveal) {
  Json layers = Json::Array();
  for (const auto& [path, version] : snapshot.Paths()) {
    layers.Add(Json::Object({{"path", AsJsonString(path)},
                             {"version", version == 0 ? Json() : Json::Number(version)}}));
  }
  Json entries = Json::Array();
  for (const Answer& answer : resolution.answers) {
    const Value value = answer.InEffect();
    entries.Add(Json::Object(
        {{"name", AsJsonString(answer.name)},
         {"value", reveal && value ? AsJsonString(*value) : Json()},
         {"source", AsJsonString(answer.Sources().front())},
         {"shadows", StringsAsJson(Shadowed(answer))},
         {"entry", answer.entry == nullptr ? Json() : Json::String(answer.entry->name)},
         {"locked", Json::Boolean(answer.lock != nullptr)}}));
  }
  Json locks = Json::Array();
  for (const auto& [layer, pattern] : resolution.locks.all()) {
    locks.Add(Json::Object(
        {{"pattern", Json::String(pattern)}, {"source", AsJsonString(NameOfLayer(*layer))}}));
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
    if (const Value set = answer.InEffect()) value = reveal ? Printable(*set, SIZE_MAX) : kMasked;
    const std::string shadows = Printable(Join(Shadowed(answer), ","), SIZE_MAX);
    lines.push_back({Printable(answer.name), Printable(answer.Sources().front()),
                     shadows.empty() ? "-" : shadows, Why(answer), value});
  }
  for (const auto& [layer, pattern] : resolution.locks.all()) {
    if (pattern.ends_with('*'))
      lines.push_back(
          {pattern, Printable(NameOfLayer(*layer)), "-", "locked", "(any other is unset)"});
  }
  if (resolution.facts.empty() && resolution.locks.all().empty()) {
    for (auto& line : lines) line.erase(line.end() - 2);
  }
  return Print(AlignColumns(std::move(lines)));
}

// Gives the job without any hand-over, and without all that says where its secret is.
Job WithNoSource(Job job) {
  job.process = ForAnotherJob(job.process);
  job.environment = WithConfFiles(job.process, job.conf_files);
  std::erase_if(job.environment, [](const auto& variable) {
    const std::string& name = variable.first;
    return name == kPathName || name == kMirrorName || name == kStageName ||
           name.starts_with("VAULT_") || name.starts_with("BAO_");
  });
  return job;
}

Status Show(const Job& job, const LoadOptions& source, const ShowOptions& options) {
  auto [load, variables, decision] = Foresee(job, Deliverer::kPlugin, Load(job, source));
  if (!decision.ok()) return load.Failure(decision.error());
  if (!decision->facts.empty()) Say("goes by the facts: " + DescribeFacts(decision->facts));
  std::erase_if(decision->answers, [](const Answer& answer) { return !answer.IsInSecret(); });
  if (options.all) {
    for (const OutsideAnswer& other : AnswerOtherParameters(*decision, variables)) {
      decision->answers.push_back({.name = std::string(other.name),
                                   .decider = Decider::kEnvironment,
                                   .value = other.value});
    }
  }
  return options.json ? PrintJson(*load.snapshot, *decision, options.reveal)
                      : PrintTable(*decision, options.reveal);
}

}  // namespace

Status RunShow(const Job& job, const ShowOptions& options) {
  LoadOptions source{.listener = SayProgress};
  if (options.file.empty()) return Show(job, source, options);
  Result<Proposal> file = Proposal::Read(options.file);
  RETURN_IF_ERROR(file);
  source.file = std::move(file->entries);
  Job of_file = WithNoSource(job);
  of_file.environment[kFileName] = file->title;
  return Show(of_file, source, options);
}

}  // namespace env_vault
