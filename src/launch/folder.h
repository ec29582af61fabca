#pragma once

#include <string>

#include "base/result.h"

// A hand-over's folder must last as long as its job, and no process of ours stays to see the end.
// So each launcher says in it whom it serves, and a later one removes it when all those have gone.
namespace env_vault {

enum class Owner {
  kProcess,  // This process, which is about to become the program.
  kSession,  // The shell that evaluates our output, or any other process of its session.
  kJob,      // A scheduler's job, which may have no process on this node between its steps.
};

// Creates the folder if it is missing. An error gives the cause alone.
Status ClaimFolder(const std::string& path, Owner owner);

// Removes this user's folders under `root` that have no owner left, and that no process names.
void RemoveAbandonedFolders(const std::string& root);

}  // namespace env_vault
