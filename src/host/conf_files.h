#pragma once

#include <string>
#include <vector>

#include "host/home.h"
#include "host/library.h"
#include "settings/environment.h"

namespace env_vault {

// NCCL cuts each name and value in nccl.conf to this many bytes.
inline constexpr size_t kMaxConfBytes = 1023;

// The folders that no variable moves.
struct ConfFolders {
  std::string database_home = DatabaseHome();
  std::string system = "/etc";
};

struct ConfFiles {
  std::vector<Environment> contents;  // The environment overrules all, and each those after it.
  std::vector<std::string> warnings;
};

// Reads the nccl.conf or rccl.conf files that `library` would read, in its way.
ConfFiles ReadConfFiles(const Environment& environment, const HostLibrary& library,
                        const ConfFolders& folders = {});

// Gives the NCCL_ENV_VAULT_FACTS of the files, a line each.
std::string FactsOfConfFiles(const std::vector<Environment>& contents);

// Gives the environment as it is once the host has added the files.
Environment WithConfFiles(Environment environment, const std::vector<Environment>& contents);

}  // namespace env_vault
