#pragma once

#include <string>

#include "job/library.h"
#include "settings/settings.h"

namespace env_vault {

// Says why the comparison leaves this library entirely alone, or nothing if it does not.
std::string WhyLeftAlone(const JobLibrary& library, CompareMode mode);

// Says why a rank cannot compare, or nothing if it can. `cumem` is its NCCL_CUMEM_ENABLE, or null.
std::string WhyCannotCompare(const JobLibrary& library, CompareMode mode, const char* cumem);

}  // namespace env_vault
