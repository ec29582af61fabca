#include "released/transcript.h"

#include <sstream>
#include <stdexcept>
#include <utility>

namespace test_support {

std::vector<Case> ParseCases(const std::string& text) {
  std::vector<Case> cases;
  std::string comments;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("$ ")) {
      cases.push_back({std::exchange(comments, "") + line + "\n", line.substr(2)});
    } else if (!line.starts_with("> ") && !line.starts_with("  ")) {
      comments += line + "\n";
    } else if (cases.empty()) {
      throw std::runtime_error("this line belongs to no command: " + line);
    } else if (line.starts_with("> ")) {
      cases.back().heading += line + "\n";
      cases.back().command += "\n" + line.substr(2);
    } else {
      cases.back().result += line + "\n";
    }
  }
  return cases;
}

std::string FormatResult(const Finished& run) {
  std::string result;
  std::istringstream lines(run.out);
  for (std::string line; std::getline(lines, line);) result += "  " + line + "\n";
  if (!run.out.empty() && !run.out.ends_with('\n')) result += "  [no line end]\n";
  if (run.status != 0) result += "  [exit " + std::to_string(run.status) + "]\n";
  return result;
}

}  // namespace test_support
