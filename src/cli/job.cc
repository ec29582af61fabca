#include "cli/job.h"

#include <pwd.h>
#include <unistd.h>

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
  const Result<HostLibrary> library =
      library_name.empty() ? HostLibrary() : IdentifyLibrary(library_name);
  if (!library.ok()) return library.error();
  return DescribeJob(*library);
}

}  // namespace env_vault
