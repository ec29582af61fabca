#pragma once

#include <string>
#include <vector>

#include "base/result.h"

// One file implements each. An error is said on stderr, and the exit status is then 1.
namespace env_vault {

struct CheckOptions {
  std::string nccl_library;
  bool strict = false;
  bool json = false;
};

struct ShowOptions {
  bool reveal = false;
  bool json = false;
};

enum class EnvFormat { kShell, kConf };

Status RunCheck(const CheckOptions& options);
Status RunShow(const ShowOptions& options);
Status RunPin();
Status RunEnv(EnvFormat format);
Status RunExec(const std::vector<std::string>& command);  // Returns only on failure.
Status RunImport(const std::string& file);

}  // namespace env_vault
