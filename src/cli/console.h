#pragma once

#include <string>
#include <string_view>

#include "base/reporter.h"
#include "base/result.h"

namespace env_vault {

// Results go to stdout. A failure to write them is the command's failure.
Status Print(std::string_view text);

// Diagnostics go to stderr, a line each.
void Say(std::string_view line);

enum class Colour { kRed = 31, kGreen = 32, kYellow = 33 };

// `text` for stdout: coloured only on a terminal, and never under NO_COLOR.
std::string Paint(std::string_view text, Colour colour);

// Says each line as it comes, so that a wait is never silent.
class ConsoleReporter final : public Reporter {
 public:
  void Warn(const std::string& message) override { Say("warning: " + message); }
  void Inform(const std::string& message) override { Say(message); }
};

// A file or socket opened later would take the number of a closed stdin, stdout or stderr, and get
// what was meant for that. Holds such numbers with a descriptor on which I/O still fails.
void ReserveStandardDescriptors();

}  // namespace env_vault
