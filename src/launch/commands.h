#pragma once

#include <string>
#include <vector>

#include "launch/outlook.h"

namespace env_vault {

struct StageOptions {
  std::string folder;
  std::string pod;  // The folder of its labels and annotations.
  std::string node;
};

struct EnvOptions {
  std::string format = "sh";
  std::optional<int64_t> job_script;  // The process id of the script.
  bool if_wanted = false;
  bool receive = false;
  std::vector<std::string> left_out;
};

Status RunStage(const Job& job, const StageOptions& options);
Status RunEnv(Job job, const EnvOptions& options);
Status RunEnvWithPlugin(const Job& job, const EnvOptions& options);
Status RunTaskProlog(const std::string& library_name, bool if_wanted);

// Both return only on failure.
Status RunExec(const Job& job, char* const* command);
Status RunExecWithPlugin(const Job& job, char* const* command);
Status RunExecForAnotherJob(char* const* command);

}  // namespace env_vault
