#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/home.h"
#include "job/library.h"
#include "settings/environment.h"

namespace env_vault {

inline constexpr size_t kMaxConfFileBytes = 4 << 20;

// The folders that no variable moves.
struct ConfFolders {
  // Asked only if it is needed, since the user database may be a server.
  std::function<std::string()> database_home = DatabaseHome;
  std::string system = "/etc";
};

struct ConfFiles {
  std::vector<std::string> paths;
  std::vector<Environment> contents;  // The environment overrules all, and each those after it.
  Environment fallback;               // No part of `contents`.
  std::vector<std::string> warnings;
};

// Reads the nccl.conf or rccl.conf files that `library` would read, in its way, and no others.
ConfFiles ReadConfFiles(const Environment& environment, const JobLibrary& library,
                        const ConfFolders& folders = {});

// Gives a warning for each file outside `used` that would set the plugin differently.
std::vector<std::string> WarnOfFilesPassedOver(const ConfFiles& used,
                                               const Environment& environment,
                                               const JobLibrary& library,
                                               const ConfFolders& folders = {});

// Reads the text of one, as a recent library does or as an older one.
Environment ParseConfFile(std::string_view text, bool is_recent = true);

// Continues a sentence about a value that no conf file can hold, or gives nothing.
std::string WhyNotInConfFile(std::string_view value);

// Gives the NCCL_ENV_VAULT_FACTS of the files, a line each.
std::string FactsOfConfFiles(const std::vector<Environment>& contents);

// Gives the environment as it is once the host has added the files.
Environment WithConfFiles(Environment environment, const std::vector<Environment>& contents);

}  // namespace env_vault
