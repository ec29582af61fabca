#pragma once

#include <vector>

#include "secret/payload.h"
#include "settings/name_filter.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// Finds the entries for which `sync` refuses a version.
std::vector<Finding> FindUnfitForMirror(const Payload& payload, const ExportList& exports);

}  // namespace env_vault
