#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench {

// A figure beside its baseline. With neither limit, the row only informs.
struct Row {
  std::string what;
  std::string baseline_name;
  std::string unit;
  double measured = 0;
  double baseline = 0;
  std::optional<double> max_ratio;
  std::optional<double> max_excess;  // In `unit`.
};

using Rows = std::vector<Row>;

// Prints a Markdown table. False if a row misses its target.
[[nodiscard]] bool Report(const Rows& rows);

double Median(std::vector<double> samples);

}  // namespace bench
