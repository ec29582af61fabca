#pragma once

#include <string>

#include "tools/edit/import/scanner.h"

namespace env_vault {

// Takes a line such as [gpu:*H100*], [tag:roce@nccl:2.30+] or [all], with its comment. Gives what
// to append to each name below it.
FileResult<std::string> TakeSection(Scanner& scanner);

}  // namespace env_vault
