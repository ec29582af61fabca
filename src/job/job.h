#pragma once

#include <vector>

#include "job/library.h"
#include "settings/environment.h"

namespace env_vault {

// What a process of a job finds around it.
struct Job {
  Environment environment;  // The variables, once the library has added its conf files.
  JobLibrary library;
  Environment process;  // The variables that this process has.
  std::vector<Environment> conf_files;
};

}  // namespace env_vault
