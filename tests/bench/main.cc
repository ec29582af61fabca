// Measures the plugin beside its baselines. Exits with 1 on a missed target, 2 on any other fault.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>

#include "bench/suites.h"

namespace {

int MeasureAndReport(int argc, char** argv) {
  const std::vector<std::pair<std::string, bench::Rows (*)(const bench::Options&)>> suites = {
      {"lookup", bench::MeasureLookups},
      {"startup", bench::MeasureStartup},
      {"memory", bench::MeasureMemory},
  };

  bench::Options options;
  std::vector<std::string> chosen;
  CLI::App app("Measures the plugin beside its baselines");
  app.add_option("--plugin", options.plugin, "The plugin to measure")->check(CLI::ExistingFile);
  app.add_option("--runs", options.runs, "Fresh processes for each start-up figure")
      ->check(CLI::PositiveNumber);
  app.add_option("suite", chosen, "What to measure (all)")->check(CLI::IsMember(suites));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.plugin = std::filesystem::absolute(options.plugin);

  bench::Rows rows;
  for (const auto& [name, measure] : suites) {
    if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), name) == 0) continue;
    const bench::Rows measured = measure(options);
    rows.insert(rows.end(), measured.begin(), measured.end());
  }
  return bench::Report(rows) ? 0 : 1;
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
