#pragma once

#include <vector>

#include "secret/resolve.h"

// The export of entries, for readers that call plain getenv.
//
// setenv may free the array that another thread is reading in getenv. So an export builds a new
// array, publishes it with one store, and never frees that or the old one. It is still a race with
// a thread that writes the environment at the same moment, and one of the two writes is lost.
//
// Both functions need the LifeCycleTurn, and change nothing if they throw.
namespace env_vault {

// Each answer replaces the variable of its name, or removes it if the name is locked to unset.
//
// The variables in `dropped` go for good, if they still have those values.
void ExportToEnviron(const std::vector<const Answer*>& answers, const Environment& dropped);

// Undoes the last export, so that a fresh load is not mixed with an old one.
void WithdrawExports();

}  // namespace env_vault
