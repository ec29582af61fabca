#pragma once

#include <string>

#include "tools/explain/verdict.h"

namespace env_vault {

// A verdict in words. All results are printable.

// Gives one clause, such as "rank 2 differs in NCCL_PROTO".
std::string Summarize(const Verdict& verdict);

// Gives the odd ranks; then what the run had, what was overruled, and what was never asked for.
// Whatever the number of ranks, each part has a bounded number of lines for each name.
std::string GiveAccount(const Verdict& verdict);

// Unlike the account, it leaves nothing out.
Json VerdictAsJson(const Verdict& verdict);

}  // namespace env_vault
