#include "bench/chart.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "bench/report.h"

namespace bench {
namespace {

constexpr char kChartTitle[] = "From a fresh process to usable values (median; shorter is better)";
constexpr int kChartWidth = 720;
constexpr int kBarsLeft = 230;
constexpr int kBarsTop = 52;
constexpr int kLongestBar = 400;
constexpr int kBarPitch = 30;

}  // namespace

void WriteChart(const std::string& path, std::vector<Bar> bars) {
  std::ranges::sort(bars, std::greater(), &Bar::milliseconds);
  const auto height = kBarsTop + kBarPitch * std::ssize(bars) + 10;
  std::ofstream svg(path);
  // With a background of its own, it reads the same on a light page and a dark one.
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kChartWidth << "' height='" << height
      << "' viewBox='0 0 " << kChartWidth << ' ' << height
      << "' role='img' font-family='sans-serif' font-size='14' fill='#1f2328'>\n"
      << "<title>" << kChartTitle << "</title>\n"
      << "<rect width='" << kChartWidth << "' height='" << height << "' rx='8' fill='#f6f8fa'/>\n"
      << "<text x='20' y='30' font-weight='bold'>" << kChartTitle << "</text>\n";
  int top = kBarsTop;
  for (const Bar& bar : bars) {
    const long length =
        std::max(1L, std::lround(kLongestBar * bar.milliseconds / bars.front().milliseconds));
    svg << "<g" << (bar.highlighted ? " font-weight='bold'" : "") << ">\n"
        << "  <text x='" << kBarsLeft - 10 << "' y='" << top + 15 << "' text-anchor='end'>"
        << bar.label << "</text>\n"
        << "  <rect x='" << kBarsLeft << "' y='" << top << "' width='" << length
        << "' height='20' fill='" << (bar.highlighted ? "#0969da" : "#8c959f") << "'/>\n"
        << "  <text x='" << kBarsLeft + length + 8 << "' y='" << top + 15 << "'>"
        << Figure(bar.milliseconds, 1, " ms") << "</text>\n</g>\n";
    top += kBarPitch;
  }
  svg << "</svg>\n";
  if (!svg.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
