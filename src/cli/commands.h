#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "snapshot/resolve.h"

// Each command has a file. An error is said on stderr, and the exit status is then 1.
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
Status RunExec(char* const* command);  // It returns only on failure.
Status RunImport(const std::string& file);

// Gives the entries that `env` prints, which are those that `exec` sets. It names the others on
// stderr.
Result<std::vector<const Entry*>> EntriesToPass(const std::vector<Answer>& answers);

}  // namespace env_vault
