#pragma once

#include <string>

#include "handover/plan.h"

namespace env_vault {

// What a container needs of its node. A folder that it does not need is empty.
struct HookFiles {
  std::string hook;
  std::string plugin;
  std::string mirror;
  std::string records;
  std::string kept_read;
};

// Adds the variables with which any Apptainer command below the launcher gets the hand-over,
// through deploy/slurm/apptainer-hook.sh. After an error `plan` is unchanged.
Status AddApptainerHook(const Job& job, const HookFiles& files, const Resolution& resolution,
                        LaunchPlan& plan);

}  // namespace env_vault
