#pragma once

#include <vector>

#include "tools/explain/archive.h"

namespace env_vault {

// Processes whose ranks come from one launcher, of one run or of several. They go by time.
using Series = std::vector<Process>;

// Finds which launcher numbered each process, and sets its rank. `processes` go by time.
std::vector<Series> SortIntoSeries(std::vector<Process> processes);

}  // namespace env_vault
