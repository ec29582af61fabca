#pragma once

#include "job/decision.h"

// Launchers on several nodes read without talking to each other. Where the ranks cannot compare,
// all that they have to go by is the age of their version.
namespace env_vault {

// Says whether a launcher on another node, if there is one, may have read another version.
bool IsUnsettled(const LoadResult& load, const Variables& variables, WallTime now);

using AskNext = const char* (*)(const char* name);  // The getEnv of the NEXT plugin.

// Decides for the plugin. Below a launcher, a rank that cannot compare also fails if the job's
// nodes may not all have the data of `load`.
Result<Decision> DecideForRank(const LoadResult& load, const Variables& variables,
                               const JobLibrary& library, AskNext ask_next = nullptr);

}  // namespace env_vault
