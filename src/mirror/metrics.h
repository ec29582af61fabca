#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace env_vault {

inline constexpr char kMetricsFile[] = "metrics.prom";

// What `sync` says of the mirror, in the format of Prometheus's textfile collector.
class Metrics {
 public:
  // The first three have a series for each secret. The others take no `secret`.
  enum Gauge { kVersion, kRefusedVersion, kLastSuccess, kDamagedFiles, kDelay };

  // A file that cannot be read has no series.
  static Metrics Read(const std::string& folder);

  std::optional<int64_t> Get(Gauge gauge, std::string_view secret = "") const;
  void Set(Gauge gauge, std::string_view secret, int64_t value);

  bool empty() const { return values_.empty(); }

  // Continues a sentence about a secret that no sync has confirmed in the last hour, or gives
  // nothing.
  std::string WhyStale(std::string_view secret, WallTime now) const;

  std::string Format() const;

 private:
  std::map<std::string, int64_t> values_;  // By the name and labels of their series.
};

}  // namespace env_vault
