#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/job.h"

namespace env_vault {

struct Step {
  enum Status { kOk, kFailed, kSkipped };

  std::string_view name;
  Status status;
  std::string message;
};

// A load told as five steps: settings, credential, connection, read and payload.
std::vector<Step> LoadSteps(const Attempt& attempt, const Environment& environment);

}  // namespace env_vault
