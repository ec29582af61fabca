#pragma once

#include <string_view>

// Apptainer reads its mounts from a variable, and sources a script that is mounted in one place. So
// a launcher can bring its hand-over into containers that it does not start.
namespace env_vault {

// The folder below which a container sees the hand-over's files. Under Apptainer's --contain, a
// folder cannot be mounted at its own path in /dev/shm.
inline constexpr std::string_view kInContainer = "/.nccl-vault";

// Apptainer also has APPTAINER_BIND, which users set more often.
inline constexpr char kBindListName[] = "APPTAINER_BINDPATH";
// The last of an image's scripts.
inline constexpr std::string_view kHookTarget = "/.singularity.d/env/99-zz.nccl-vault.sh";
// The start of the numbered variables that bring the hook its data.
inline constexpr std::string_view kHookDataPrefix = "APPTAINERENV_ENV_VAULT_PART_";

}  // namespace env_vault
