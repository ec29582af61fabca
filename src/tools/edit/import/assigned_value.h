#pragma once

#include "base/wiping.h"
#include "tools/edit/import/scanner.h"

namespace env_vault {

// Takes one word as a POSIX shell reads it after `NAME=`, and rejects whatever a shell would
// evaluate.
FileResult<WipedText> TakeShellWord(Scanner& scanner);

// Takes an unquoted value of nccl.conf or a .env file: the rest of the line, without its comment
// and the space around it. It rejects what looks written for a shell, since such files are also
// sourced.
FileResult<WipedText> TakePlainValue(Scanner& scanner);

}  // namespace env_vault
