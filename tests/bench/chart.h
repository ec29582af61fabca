#pragma once

#include <string>
#include <vector>

namespace bench {

struct Bar {
  std::string label;  // Written as it is, so it may hold no markup.
  double milliseconds = 0;
  bool highlighted = false;
};

// Writes an SVG of horizontal bars on a linear scale, the longest first.
void WriteChart(const std::string& path, std::vector<Bar> bars);

}  // namespace bench
