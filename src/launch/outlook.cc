#include "launch/outlook.h"

#include "compare/ten_minute_rule.h"
#include "job/conf_files.h"

namespace env_vault {

Job DescribeJob(const JobLibrary& library) {
  Environment process = CopyProcessEnvironment();
  ConfFiles files = ReadConfFiles(process, library);
  for (const std::string& warning : files.warnings) SayProgress(warning, true);
  for (const std::string& warning : WarnOfFilesPassedOver(files, process, library))
    SayProgress(warning, true);
  return {WithConfFiles(process, files.contents), library, process, std::move(files.contents)};
}

Result<Job> DescribeJob(const std::string& library_name) {
  const Result<JobLibrary> library = IdentifyLibrary(library_name);
  RETURN_IF_ERROR(library);
  return DescribeJob(*library);
}

Outlook Foresee(const Job& job, Deliverer deliverer, LoadResult load, bool has_met_profile) {
  Variables variables = VariablesOf(job, load.settings.hand_over, load.snapshot, has_met_profile);
  Result<Decision> decision = deliverer == Deliverer::kPlugin
                                  ? DecideForRank(load, variables, job.library)
                                  : Decide(load, variables, deliverer);
  if (decision.ok()) {
    for (const std::string& warning : decision->warnings) SayProgress(warning, true);
  }
  // Moving them leaves the layers and the values where they are.
  return {std::move(load), std::move(variables), std::move(decision)};
}

void SayWhatStaysOut(const Resolution& resolution, Deliverer deliverer) {
  std::vector<std::string_view> settings;
  std::vector<std::string_view> others;
  for (const Answer& answer : resolution.answers) {
    if (answer.route == Route::kEnvironment || (answer.entry == nullptr && !answer.Overrules()))
      continue;
    // The plugin serves what is asked of it, which may be any name that is not known.
    const bool is_served = AsksThePlugin(answer.reader) || answer.reader == Reader::kUnknown ||
                           resolution.need_version.contains(answer.name);
    if (answer.reader == Reader::kThisPlugin) {
      settings.push_back(answer.name);
    } else if (deliverer == Deliverer::kCommand || !is_served) {
      others.push_back(answer.name);
    }
  }
  SayLeftOut(settings, kSettingsStayOut);
  SayLeftOut(others, "to pass them on, list them in NCCL_ENV_VAULT_EXPORT");
}

}  // namespace env_vault
