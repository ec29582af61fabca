#include "cli/job.h"

#include <memory>

#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "cli/console.h"
#include "load/load.h"

namespace env_vault {
namespace {

void LoadInStages(const Settings& settings, Attempt& attempt) {
  SystemClock clock;
  ConsoleReporter reporter;
  const Deadline deadline(clock, settings.timeout);
  Result<Access> access = FindAccess(settings, deadline, reporter);
  if (access.ok()) attempt.access = std::move(*access);
  attempt.snapshot =
      attempt.access ? Load(settings, *attempt.access, deadline, reporter) : access.error();
}

void SayLeftOut(const std::vector<std::string>& names, std::string_view reason) {
  if (!names.empty()) Say(Concat("left out ", Join(names, ", "), ": ", reason));
}

}  // namespace

Attempt AttemptLoad(const Environment& environment) {
  ConsoleReporter reporter;
  Result<Settings> settings = ParseSettings(environment, reporter);
  if (!settings.ok()) return {.snapshot = settings.error()};
  // Shared, because a worker that was abandoned outlives this call.
  const auto attempt = std::make_shared<Attempt>(Attempt{.settings = *settings});
  const Status ran =
      RunOnWorker([attempt] { LoadInStages(*attempt->settings, *attempt); }, settings->timeout);
  if (!ran.ok()) return {.settings = std::move(*settings), .snapshot = ran.error()};
  return std::move(*attempt);
}

Result<Job> LoadJob(const Environment& environment) {
  Attempt attempt = AttemptLoad(environment);
  if (attempt.snapshot.ok()) return Job{std::move(*attempt.settings), std::move(*attempt.snapshot)};
  const Error& error = attempt.snapshot.error();
  return Error{error.kind,
               Concat("could not read ", DescribeRequest(environment), ": ", error.message)};
}

std::string PinsOf(const Snapshot& snapshot) {
  std::vector<SecretPath> pins;
  for (const Layer& layer : snapshot.layers) {
    if (layer.source.version != 0) pins.push_back(layer.source);
  }
  return FormatSecretPaths(pins);
}

Result<std::vector<const Entry*>> EntriesToPass(const Job& job, const Environment& environment) {
  const NameFilter usual = {
      {"NCCL_*", "RCCL_*", "TORCH_NCCL_*", "OFI_NCCL_*", "FI_*", "UCX_*", "HSA_*"}};
  const NameFilter& filter = job.settings.exports.patterns.empty() ? usual : job.settings.exports;
  std::vector<const Entry*> passed;
  std::vector<std::string> settings;
  std::vector<std::string> unmatched;
  for (const Entry* entry : job.snapshot.Entries()) {
    if (IsSettingName(entry->name)) {
      settings.push_back(Printable(entry->name));
    } else if (!filter.Matches(entry->name)) {
      unmatched.push_back(Printable(entry->name));
    } else if (!IsVariableName(entry->name)) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(entry->name), " is no valid variable name; rename it")};
    } else if (job.settings.precedence == Precedence::kVault || !environment.Find(entry->name)) {
      passed.push_back(entry);
    }
  }
  SayLeftOut(settings, "a secret never changes the plugin's settings");
  SayLeftOut(unmatched, "to pass them on, list them with the others in NCCL_ENV_VAULT_EXPORT");
  return passed;
}

}  // namespace env_vault
