#pragma once

#include <string>
#include <vector>

#include "cli/probe/nccl_probe.h"
#include "load/load.h"
#include "settings/environment.h"
#include "snapshot/resolve.h"

namespace env_vault {

// This is what a job that was started from here would find.
struct Job {
  HostLibrary library;
  Environment environment;  // It is ours, with what the library adds from its conf files.
  std::vector<std::string>
      plugin_settings;                  // Each value of NCCL_ENV_PLUGIN overrules those after it.
  bool has_default_net_plugin = false;  // Only `check` finds this out.
};

// Reads the conf files, and says their warnings. The process's own environment stays as it is.
Job DescribeJob(const HostLibrary& library);

// Does the same for the library that --nccl names. An empty name is an unknown library.
Result<Job> DescribeJob(const std::string& library_name);

// Resolves what `load` read, and says the warnings. It fails if the load did, with no word of the
// paths.
Result<Resolution> ResolveJob(const Job& job, const LoadResult& load);

// Gives the line that says which of `answers` wait for a library's version.
std::string NeedsLibrary(const std::vector<Answer>& answers);

}  // namespace env_vault
