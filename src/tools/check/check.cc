#include <filesystem>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/record/compose.h"
#include "launch/probe.h"
#include "tools/check/findings.h"
#include "tools/check/nccl_probe.h"
#include "tools/check/on_mirror.h"
#include "tools/check/on_node.h"
#include "tools/commands.h"

namespace env_vault {
namespace {

struct Step {
  enum Status { kOk, kFailed, kSkipped };

  std::string_view name;
  Status status;
  std::string message;
};

// In the order of Step::Status, and of Phase.
constexpr std::string_view kStatusNames[] = {"ok", "failed", "skipped"};
constexpr Colour kStatusColours[] = {Colour::kGreen, Colour::kRed, Colour::kYellow};
constexpr std::string_view kPhaseNames[] = {"settings", "credential", "connection", "read",
                                            "payload"};

constexpr std::string_view kNcclFailed =
    "nccl-failed";  // The one finding that fails without --strict.

struct Outcome {
  std::vector<Step> steps;
  std::vector<Finding> findings;
  Json record;
};

std::vector<Step> StepsOfLoad(const LoadResult& load, const Result<Decision>& resolution) {
  std::map<Phase, std::string> summaries = load.progress.summaries;
  const std::string& paths = summaries[Phase::kRead] = load.printable_paths;
  summaries[Phase::kSettings] =
      paths + (load.settings.required
                   ? ", required"
                   : ", not required: after a failure a rank would use getenv()");
  if (resolution.ok()) {
    const Facts& facts = resolution->facts;
    summaries[Phase::kPayload] =
        Concat(resolution->CountEntries(), " entries",
               facts.empty() ? "" : ", by the facts " + DescribeFacts(facts));
  }
  if (load.snapshot.ok()) {
    summaries[Phase::kRead] = Printable(FormatSecretPaths(load.snapshot->Paths()), SIZE_MAX);
    if (load.was_kept) {
      summaries[Phase::kCredential] = summaries[Phase::kConnection] =
          "not needed after the hand-over";
    } else if (const std::optional<Duration> age = load.snapshot->cache_age) {
      summaries[Phase::kConnection] +=
          Concat(", by way of the node cache (", FormatDuration(*age), " old)");
    }
  }
  const Phase reached =
      load.snapshot.ok() && !resolution.ok() ? Phase::kPayload : load.progress.phase;
  std::vector<Step> steps;
  for (const std::string_view name : kPhaseNames) {
    const auto phase = static_cast<Phase>(steps.size());
    Step step{name, Step::kSkipped};
    if (phase < reached) step = {name, Step::kOk, summaries[phase]};
    if (phase == reached) step = {name, Step::kFailed, resolution.error().message};
    steps.push_back(std::move(step));
  }
  return steps;
}

Step StepOf(std::string_view name, const Result<std::string>& outcome) {
  return outcome.ok() ? Step{name, Step::kOk, *outcome}
                      : Step{name, Step::kFailed, outcome.error().message};
}

// Adds the steps for NCCL_ENV_PLUGIN and NEXT. Gives the plugin that ours displaces, if it is lost.
std::string ExaminePlugins(const Job& job, const Settings& settings, bool library_used_ours,
                           std::vector<Step>& steps) {
  const Library library = job.library.kind;
  Result<std::string> ours =
      ProbePlugin(FindVariable(job.environment, kPluginName).value_or(""), library);
  if (!ours.ok() && library_used_ours) ours = std::string("found on the library's own search path");
  steps.push_back(StepOf("plugin", ours));

  const std::string displaced =
      ours.ok() ? FindDisplacedPlugin(job.process, job.conf_files, library) : "";
  if (!settings.Chains()) return settings.next_plugin.empty() ? displaced : "";
  const Result<std::string> next = ProbeNext(settings.next_plugin, library);
  steps.push_back(StepOf("next", next.ok() ? Printable(*next) : next));
  std::error_code not_a_file;
  return next.ok() && std::filesystem::equivalent(*next, displaced, not_a_file) ? "" : displaced;
}

// NCCL's own log would say why, but it may quote values.
Finding NcclFailed(const JobLibrary& library, int64_t result) {
  return {kNcclFailed, library.Describe(),
          Concat("did not start with these settings on this node (error ", result,
                 "); mend the other findings, or run a job with NCCL_DEBUG=WARN to see why")};
}

Outcome Examine(const std::string& library_name, const CheckOptions& options) {
  const Result<JobLibrary> library = IdentifyLibrary(library_name);
  const Job job = DescribeJob(library.ok() ? *library : JobLibrary());
  const auto [load, variables, resolution] = Foresee(job, Deliverer::kPlugin);
  const Decision nothing;
  const Decision& decided = resolution.ok() ? *resolution : nothing;

  Outcome outcome{.steps = StepsOfLoad(load, resolution)};
  // No NEXT plugin is started, so the record lacks its answers.
  if (options.record) {
    outcome.record = RecordAsJson(
        InitRecord({{}, job.library, load, resolution, load.settings.required, variables}));
  }
  const auto add = [&](std::vector<Finding> findings) {
    std::ranges::move(findings, std::back_inserter(outcome.findings));
  };
  const Audience audience = Audience::Of(job.library);
  if (load.snapshot.ok()) {
    add(FindProblems(*load.snapshot, decided.answers, load.settings, audience));
    add(FindFrailLayers(*load.snapshot));
  }
  if (resolution.ok()) add(FindUnmatchedFacts(*load.snapshot, resolution->facts));
  add(FindInEnvironment(decided.answers, variables, audience));
  add(FindMissingOnNode(decided, variables, Devices::OfThisNode(), job.library.kind));

  std::optional<Step> nccl;
  if (!library_name.empty()) {
    const auto timeout = load.snapshot.ok() ? std::optional(load.settings.timeout) : std::nullopt;
    const Result<NcclRun> run = library.ok() ? ProbeNccl(*library, timeout) : library.error();
    nccl = run.ok() ? Step{"nccl", Step::kOk, run->summary} : StepOf("nccl", run.error());
    if (run.ok() && run->lacked_gpu) {
      nccl = {"nccl", Step::kSkipped,
              run->summary + "; the rest of its start could not be run, since that needs a GPU"};
    } else if (run.ok() && run->result != 0 && resolution.ok()) {
      add({NcclFailed(*library, run->result)});
    }
  }
  const std::string displaced =
      ExaminePlugins(job, load.settings, nccl && nccl->status != Step::kFailed, outcome.steps);
  if (nccl) outcome.steps.push_back(*nccl);
  add(FindInMirror(load));
  add(FindSetupProblems(load.settings, displaced));
  return outcome;
}

Json AsJson(const Outcome& outcome, bool passed) {
  Json steps = Json::Array();
  for (const Step& step : outcome.steps) {
    steps.Add(Json::Object({{"name", Json::String(step.name)},
                            {"status", Json::String(kStatusNames[step.status])},
                            {"message", Json::String(step.message)}}));
  }
  Json findings = Json::Array();
  for (const Finding& finding : outcome.findings) {
    findings.Add(Json::Object({{"code", Json::String(finding.code)},
                               {"name", Json::String(finding.name)},
                               {"message", Json::String(finding.message)}}));
  }
  return Json::Object({{"ok", Json::Boolean(passed)}, {"steps", steps}, {"findings", findings}});
}

std::string Padded(std::string_view text, size_t width) {
  return std::string(text).append(width - text.size(), ' ');
}

std::string AsText(const Outcome& outcome) {
  std::string text;
  for (const Step& step : outcome.steps) {
    text += Concat(Paint(Padded(kStatusNames[step.status], 9), kStatusColours[step.status]),
                   Trim(Padded(step.name, 12) + step.message), "\n");
  }
  for (const Finding& finding : outcome.findings) {
    text += Concat(Paint("finding  ", Colour::kYellow), Describe(finding), "\n");
  }
  return text;
}

}  // namespace

Status RunCheck(const std::string& library_name, const CheckOptions& options) {
  Outcome outcome = Examine(library_name, options);
  DropIgnored(options.ignored, outcome.findings);
  const bool nccl_failed = std::ranges::count(outcome.findings, kNcclFailed, &Finding::code) > 0;
  std::vector<std::string_view> failed;
  for (Step& step : outcome.steps) {
    if (step.name == "nccl" && nccl_failed)
      step = {step.name, Step::kFailed, step.message + ", and then failed"};
    if (step.status == Step::kFailed) failed.push_back(step.name);
  }
  if (options.strict && !outcome.findings.empty()) failed.emplace_back("findings (--strict)");
  Status printed = options.json ? Print(AsJson(outcome, failed.empty())) : Print(AsText(outcome));
  if (printed.ok() && options.record) printed = PrintOnOneLine(outcome.record);
  if (!printed.ok() || failed.empty()) return printed;
  return Error{ErrorKind::kRefused, "check failed at: " + Join(failed, ", ")};
}

}  // namespace env_vault
