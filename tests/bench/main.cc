// Measures the plugin beside its baselines. Exits with 1 on a missed target, 2 on any other fault.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "bench/suites.h"
#include "support/plugin_run.h"

namespace {

int MeasureAndReport(int argc, char** argv) {
  const std::vector<std::pair<std::string, bench::Rows (*)(const bench::Options&)>> suites = {
      {"lookup", bench::MeasureLookups},        {"startup", bench::MeasureStartup},
      {"trust", bench::MeasureTrust},           {"growth", bench::MeasureGrowth},
      {"memory", bench::MeasureMemory},         {"command", bench::MeasureCommand},
      {"explain", bench::MeasureExplain},       {"tenfold", bench::MeasureTenfold},
      {"comparison", bench::MeasureComparison},
  };

  bench::Options options;
  std::string ordinary;
  std::string packaged;
  std::vector<std::string> chosen;
  CLI::App app("Measures the plugin beside its baselines");
  app.add_option("--plugin", ordinary, "An ordinary build to measure")->check(CLI::ExistingFile);
  app.add_option("--packaged", packaged, "A packaged build to measure")->check(CLI::ExistingFile);
  app.add_option("--chart", options.chart, "The SVG file for a chart of start-up");
  app.add_option("--runs", options.runs, "Fresh processes for each start-up figure")
      ->check(CLI::PositiveNumber);
  app.add_option("suite", chosen, "What to measure (all)")->check(CLI::IsMember(suites));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const auto is_chosen = [&](const std::string& suite) {
    return chosen.empty() || std::ranges::count(chosen, suite) > 0;
  };
  if (!options.chart.empty() && !is_chosen("startup"))
    throw std::runtime_error("--chart needs the startup suite");
  if (ordinary.empty() && packaged.empty()) ordinary = test_support::kPlugin;
  if (!ordinary.empty()) options.builds.push_back({std::filesystem::absolute(ordinary)});
  if (!packaged.empty())
    options.builds.push_back({.path = std::filesystem::absolute(packaged), .packaged = true});

  bool holds = true;
  for (const auto& [name, measure] : suites) {
    if (!is_chosen(name)) continue;
    std::cout << "### " << name << "\n\n" << std::flush;
    const bench::Rows rows = measure(options);
    if (!rows.empty() && !bench::Report(rows)) holds = false;
  }
  return holds ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return MeasureAndReport(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 2;
  }
}
