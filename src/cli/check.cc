#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "check/findings.h"
#include "check/nccl_probe.h"
#include "check/plugin_probe.h"
#include "cli/check_steps.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job_environment.h"
#include "json/writer.h"

namespace env_vault {
namespace {

struct Report {
  std::vector<Step> steps;
  std::vector<Finding> findings;
};

Step StepOf(std::string_view name, const Result<std::string>& outcome) {
  return outcome.ok() ? Step{name, Step::kOk, *outcome}
                      : Step{name, Step::kFailed, outcome.error().message};
}

Report Examine(const CheckOptions& options) {
  const JobEnvironment job_environment;
  const Environment environment = job_environment.view();
  const Attempt attempt = AttemptLoad(environment);
  Report report{.steps = LoadSteps(attempt, environment)};

  report.steps.push_back(
      StepOf("plugin", ProbePlugin(environment.Find("NCCL_ENV_PLUGIN").value_or(""))));
  KnownNames known;
  if (!options.nccl_library.empty()) {
    const NcclProbe probe =
        ProbeNccl(options.nccl_library,
                  attempt.snapshot.ok() ? std::optional(attempt.settings->timeout) : std::nullopt);
    if (probe.verdict.ok() && report.steps.back().status == Step::kFailed) {
      report.steps.back() = {"plugin", Step::kOk, "found on the NCCL library's own search path"};
    }
    report.steps.push_back(StepOf("nccl", probe.verdict));
    if (!probe.library_path.empty()) known.AddNamesIn(probe.library_path);
  }
  if (attempt.snapshot.ok()) {
    report.findings =
        FindProblems(attempt.snapshot->Entries(), *attempt.settings, environment, known);
  }
  return report;
}

// By Step::Status.
constexpr std::string_view kStatusNames[] = {"ok", "failed", "skipped"};
constexpr Colour kStatusColours[] = {Colour::kGreen, Colour::kRed, Colour::kYellow};

std::string AsJson(const Report& report, bool passed) {
  JsonWriter json(JsonWriter::Style::kIndented);
  json.BeginObject().Key("ok").Boolean(passed).Key("steps").BeginArray();
  for (const Step& step : report.steps) {
    json.BeginObject().Key("name").String(step.name).Key("status").String(
        kStatusNames[step.status]);
    json.Key("message").String(step.message).EndObject();
  }
  json.EndArray().Key("findings").BeginArray();
  for (const Finding& finding : report.findings) {
    json.BeginObject().Key("code").String(finding.code).Key("name").String(finding.name);
    json.Key("message").String(finding.message).EndObject();
  }
  return Concat(json.EndArray().EndObject().text().view(), "\n");
}

std::string Padded(std::string_view text, size_t width) {
  return std::string(text).append(width - text.size(), ' ');
}

std::string AsText(const Report& report) {
  std::string text;
  for (const Step& step : report.steps) {
    text += Concat(Paint(Padded(kStatusNames[step.status], 9), kStatusColours[step.status]),
                   Trim(Padded(step.name, 12) + step.message), "\n");
  }
  for (const Finding& finding : report.findings) {
    text += Concat(Paint("finding  ", Colour::kYellow), Printable(finding.name), " ",
                   finding.message, " [", finding.code, "]\n");
  }
  return text;
}

Status Verdict(const Report& report, bool strict) {
  std::vector<std::string_view> failed;
  for (const Step& step : report.steps) {
    if (step.status == Step::kFailed) failed.push_back(step.name);
  }
  if (strict && !report.findings.empty()) failed.emplace_back("findings (--strict)");
  if (failed.empty()) return Ok();
  return Error{ErrorKind::kSettings, "check failed at: " + Join(failed, ", ")};
}

}  // namespace

Status RunCheck(const CheckOptions& options) {
  const Report report = Examine(options);
  const Status verdict = Verdict(report, options.strict);
  const Status printed = Print(options.json ? AsJson(report, verdict.ok()) : AsText(report));
  return printed.ok() ? verdict : printed;
}

}  // namespace env_vault
