// The format of a .cases file:
//
//   # Any line but the ones below is a comment.
//   $ a bash command
//   > that may go on
//     What it prints on stdout, indented by two spaces.
//     [exit 1]
#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace test_support {

struct Case {
  std::string heading;  // The comments above it and the command, as they stand in the file.
  std::string command;
  std::string result;  // Still indented.
};

std::vector<Case> ParseCases(const std::string& text);

// The stdout and status of `run`, as a case's result. Stderr is for people, and may change.
std::string FormatResult(const Finished& run);

}  // namespace test_support
