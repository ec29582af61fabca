#pragma once

#include "base/wiping.h"
#include "secret/parameters.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Looks at how NCCL reads an integer parameter's value, and at its range.
Problem BadInteger(const Parameter& parameter, const WipedText& value, bool is_rccl);

}  // namespace env_vault
