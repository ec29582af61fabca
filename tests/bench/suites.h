#pragma once

#include <string>
#include <vector>

#include "bench/report.h"

namespace bench {

inline constexpr char kBenchHost[] = BUILD_DIR "/bin/bench-host";
inline constexpr char kNcclVault[] = BUILD_DIR "/bin/nccl-vault";
inline constexpr char kCurlPlugin[] = BUILD_DIR "/lib/libbaseline-curl.so";

// A plugin to measure. The packaged one has libcurl and OpenSSL linked in, and targets of its own.
struct Build {
  std::string name() const { return packaged ? "packaged" : "ordinary"; }

  std::string path;
  bool packaged = false;
};

struct Options {
  // For figures without a target.
  int fewer_runs() const { return (runs + 3) / 4; }

  std::vector<Build> builds;
  int runs = 200;
  std::string chart;
};

// Each returns its comparisons, and prints any other table itself. Each throws if what it measures
// gives a wrong answer.
Rows MeasureLookups(const Options& options);
Rows MeasureComparison(const Options& options);
Rows MeasureStartup(const Options& options);
Rows MeasureTrust(const Options& options);
Rows MeasureGrowth(const Options& options);
Rows MeasureTenfold(const Options& options);
Rows MeasureMemory(const Options& options);
Rows MeasureCommand(const Options& options);
Rows MeasureExplain(const Options& options);

}  // namespace bench
