#pragma once

#include <string>
#include <vector>

#include "cli/probe/nccl_probe.h"
#include "settings/environment.h"

namespace env_vault {

// This is what a job that was started from here would find.
struct Job {
  HostLibrary library;
  Environment environment;  // It is ours, with what the library adds from its conf files.
  std::vector<std::string>
      plugin_settings;  // Each value of NCCL_ENV_PLUGIN overrules those after it.
};

// Reads the conf files, and says their warnings. The process's own environment stays as it is.
Job DescribeJob(const HostLibrary& library);

// Does the same for the library that --nccl names. An empty name is an unknown library.
Result<Job> DescribeJob(const std::string& library_name);

}  // namespace env_vault
