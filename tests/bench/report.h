#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench {

// A figure beside its baseline. With no limit, the row only informs.
struct Row {
  std::string what;
  std::string baseline_name;
  std::string unit;
  double measured = 0;
  double baseline = 0;
  std::optional<double> max_ratio;
  std::optional<double> max_excess;  // In `unit`.
  std::optional<double> min_speedup;
};

using Rows = std::vector<Row>;

// Prints a Markdown table. False if a row misses its target.
[[nodiscard]] bool Report(const Rows& rows);

using Cells = std::vector<std::string>;

// Prints a Markdown table, whose first row is its head.
void PrintTable(std::vector<Cells> table);

std::string Figure(double value, int decimals, const std::string& suffix);

double Median(std::vector<double> samples);

}  // namespace bench
