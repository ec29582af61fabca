#pragma once

#include "base/secret.h"
#include "import/scanner.h"

namespace env_vault {

// One word as a POSIX shell reads it after `NAME=`. Refuses whatever a shell would evaluate.
Result<Secret> TakeShellWord(Scanner& scanner);

// An unquoted value of nccl.conf or a .env file: the rest of the line, without its comment and the
// space around it. Refuses what looks written for a shell, since such files are also sourced.
Result<Secret> TakePlainValue(Scanner& scanner);

}  // namespace env_vault
