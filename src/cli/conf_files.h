#pragma once

#include "settings/environment.h"

namespace env_vault {

// NCCL cuts each name and value in nccl.conf to this many bytes.
inline constexpr size_t kMaxConfBytes = 1023;

// Gives the environment as the plugin would see it in a job started from here: ours, and what NCCL
// adds from nccl.conf. The process's own environment stays as it is.
Environment EnvironmentWithConfFiles();

}  // namespace env_vault
