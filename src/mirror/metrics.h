#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace env_vault {

inline constexpr char kMetricsFile[] = "metrics.prom";

// What `sync` says of each secret, in the format of Prometheus's textfile collector.
class Metrics {
 public:
  enum Gauge { kVersion, kRefusedVersion, kLastSuccess };

  static Result<Metrics> Read(const std::string& folder);

  // A series that is missing has 0.
  int64_t Get(Gauge gauge, std::string_view secret) const;
  void Set(Gauge gauge, std::string_view secret, int64_t value);

  std::string Format() const;

 private:
  std::map<std::string, int64_t> values_;  // By the name and labels of their series.
};

}  // namespace env_vault
