#pragma once

#include <vector>

#include "resolve/resolve.h"

// These make entries visible to plain getenv.
//
// setenv may free the array that another thread is reading in getenv. So these build a new array,
// publish it with one store, and never free that or the old one. It is still a race with a thread
// that writes the environment at the same moment, and one of the two writes is lost.
//
// Both need the LifeCycleLock, and change nothing if they throw.
namespace env_vault {

// Each answer replaces the variable of its name, or removes it if the name is locked to unset.
void ExportToEnviron(const std::vector<const Answer*>& answers);

// Undoes the last export, so that a fresh load is not mixed with an old one.
void WithdrawExports();

}  // namespace env_vault
