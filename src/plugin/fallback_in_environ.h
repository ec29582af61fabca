#pragma once

#include "job/conf_files.h"

namespace env_vault {

// Gives the variables that the library has just taken from the fallback in `files`, with
// NCCL_ENV_VAULT_FALLBACK itself. None is one that the process or its user had set.
Environment FallbackInEnviron(const ConfFiles& files);

}  // namespace env_vault
