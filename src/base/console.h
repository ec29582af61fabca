#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace env_vault {

// Results go to stdout. A failure to write them is the command's failure.
Status Print(std::string_view text);
Status Print(const Json& json);
Status PrintOnOneLine(const Json& json);

// Diagnostics go to stderr, a line each.
void Say(std::string_view line);

// A listener for Load, so that a wait is never silent.
void SayProgress(const std::string& line, bool is_warning);

// Names the entries that a command does not pass on, if there are any.
void SayLeftOut(const std::vector<std::string_view>& names, std::string_view reason);
inline constexpr std::string_view kSettingsStayOut = "a secret never changes the plugin's settings";

// Pads each cell but the last of its row.
std::string AlignColumns(std::vector<std::vector<std::string>> rows);

enum class Colour { kRed = 31, kGreen = 32, kYellow = 33, kBold = 1 };

// Colours `text` if stdout is a terminal, but never under NO_COLOR.
std::string Paint(std::string_view text, Colour colour);

// A file or socket opened later would take the number of a closed stdin, stdout or stderr, and get
// what was meant for that. This holds such numbers with a descriptor on which I/O still fails.
void ReserveStandardDescriptors();

}  // namespace env_vault
