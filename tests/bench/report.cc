#include "bench/report.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace bench {
namespace {

bool Holds(const Row& row) {
  return (!row.max_ratio || row.measured / row.baseline <= *row.max_ratio) &&
         (!row.min_speedup || row.baseline / row.measured >= *row.min_speedup) &&
         (!row.max_excess || row.measured - row.baseline <= *row.max_excess);
}

Cells ToCells(const Row& row) {
  const std::string unit = " " + row.unit;
  std::string result = Figure(row.measured / row.baseline, 3, "x");
  std::string target;
  if (row.max_ratio) target = "<= " + Figure(*row.max_ratio, 2, "x");
  if (row.min_speedup) {
    result = Figure(row.baseline / row.measured, 1, "x faster");
    target = ">= " + Figure(*row.min_speedup, 1, "x faster");
  }
  if (row.max_excess) {
    result = Figure(row.measured - row.baseline, 1, unit + " more");
    target = "<= " + Figure(*row.max_excess, 0, unit + " more");
  }
  const char* verdict = Holds(row) ? "ok" : "MISSED";
  return {row.what,
          Figure(row.measured, 2, unit),
          row.baseline_name + ": " + Figure(row.baseline, 2, unit),
          result,
          target,
          target.empty() ? "" : verdict};
}

}  // namespace

std::string Figure(double value, int decimals, const std::string& suffix) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value << suffix;
  return text.str();
}

void PrintTable(std::vector<Cells> table) {
  Cells rule(table.front().size());
  for (const Cells& cells : table) {
    for (size_t i = 0; i < cells.size(); ++i) {
      rule[i].resize(std::max(rule[i].size(), cells[i].size()), '-');
    }
  }
  table.insert(table.begin() + 1, rule);
  for (Cells& cells : table) {
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i].resize(rule[i].size(), ' ');
      std::cout << "| " << cells[i] << ' ';
    }
    std::cout << "|\n";
  }
  std::cout << '\n' << std::flush;
}

bool Report(const Rows& rows) {
  std::vector<Cells> table = {{"What", "Measured", "Baseline", "Result", "Target", "Verdict"}};
  for (const Row& row : rows) table.push_back(ToCells(row));
  PrintTable(std::move(table));
  return std::all_of(rows.begin(), rows.end(), Holds);
}

double Median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

}  // namespace bench
