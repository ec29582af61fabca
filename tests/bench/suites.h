#pragma once

#include <string>

#include "bench/report.h"
#include "support/plugin_run.h"

namespace bench {

inline constexpr char kBenchHost[] = BUILD_DIR "/bin/bench-host";

struct Options {
  std::string plugin = test_support::kPlugin;
  int runs = 200;
};

// Each throws if what it measures gives a wrong answer.
Rows MeasureLookups(const Options& options);
Rows MeasureStartup(const Options& options);
Rows MeasureMemory(const Options& options);

}  // namespace bench
