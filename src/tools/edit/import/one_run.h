#pragma once

#include <string_view>

namespace env_vault {

// Says whether an entry is one run's, or an image's, and so no setting for a fleet.
bool BelongsToOneRun(std::string_view entry_name, std::string_view value);

}  // namespace env_vault
