#pragma once

#include <string>

#include "launch/outlook.h"

namespace env_vault {

struct StageOptions {
  std::string folder;
  std::string pod;  // The folder of its labels and annotations.
  std::string node;
  std::string namespace_path;
};

Status RunStage(const Job& job, const StageOptions& options);
Status RunEnv(const Job& job, bool with_plugin, const std::optional<Layer>& file);
Status RunEnvForConfFile(const Job& job);
Status RunEnvForContainer(const Job& job);
Status RunTaskProlog(const std::string& library_name, bool if_wanted);

// For the Slurm prologue. The first hands over to the whole job of the process `script`, and the
// second keeps that read, which is on stdin, on another node.
Status RunEnvForJobScript(const Job& job, int64_t script);
Status RunReceive(const Job& job);

// These return only on a failure before the command.
Status RunExec(const Job& job, char* const* command);
Status RunExecWithPlugin(const Job& job, char* const* command, const std::optional<Layer>& file);
Status RunExecForAnotherJob(const Job& job, char* const* command);

}  // namespace env_vault
