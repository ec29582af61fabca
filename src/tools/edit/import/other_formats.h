#pragma once

#include <string_view>

#include "tools/edit/import/file_error.h"

namespace env_vault {

// Adds to the `rejection` of a file how to import it all the same, if it is one that only a shell,
// a module system or a container can evaluate.
FileError WithWayToEvaluate(FileError rejection, std::string_view text);

}  // namespace env_vault
