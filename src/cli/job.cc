#include "cli/job.h"

#include <pwd.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/text.h"
#include "cli/conf_files.h"
#include "cli/console.h"

namespace env_vault {

Job DescribeJob(const HostLibrary& library) {
  const Environment own = CopyProcessEnvironment();
  const passwd* user = getpwuid(getuid());
  ConfFiles files = ReadConfFiles(own, library, {user == nullptr ? "" : user->pw_dir});
  for (const std::string& warning : files.warnings) SayProgress(warning, true);

  Job job{library, WithConfFiles(own, files.contents)};
  files.contents.insert(files.contents.begin(), own);
  for (const Environment& origin : files.contents) {
    if (const auto setting = FindVariable(origin, "NCCL_ENV_PLUGIN"))
      job.plugin_settings.emplace_back(*setting);
  }
  return job;
}

Result<Job> DescribeJob(const std::string& library_name) {
  const Result<HostLibrary> library = IdentifyLibrary(library_name);
  if (!library.ok()) return library.error();
  return DescribeJob(*library);
}

Result<Resolution> ResolveJob(const Job& job, const LoadResult& load) {
  if (!load.snapshot.ok()) return load.snapshot.error();
  const Node node{load.facts, job.library.kind, job.library.VersionText(),
                  job.has_default_net_plugin};
  Result<Resolution> resolution = Resolve(*load.snapshot, load.settings, job.environment, node);
  if (!resolution.ok()) return resolution;
  for (const std::string& warning : resolution->warnings) SayProgress(warning, true);
  return resolution;
}

std::string NeedsLibrary(const std::vector<Answer>& answers) {
  std::vector<std::string_view> names;
  names.reserve(answers.size());
  for (const Answer& answer : answers) names.push_back(answer.name);
  return Concat("the library's version decides ", Printable(Join(names, ", "), 1000),
                "; give --nccl, or nccl:VERSION or rccl:VERSION in NCCL_ENV_VAULT_FACTS");
}

}  // namespace env_vault
