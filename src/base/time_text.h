#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace env_vault {

// Times run from 1970 to 2199, with fractions to the nanosecond.

// Reads 2026-01-31T08:00:00.5Z, or with an offset, or as `date -Ins` and `date --rfc-3339` print
// it.
std::optional<WallTime> ParseRfc3339(std::string_view text);

// Gives 2026-01-31T08:00:00.500000000Z.
std::string FormatRfc3339(WallTime time);

// Reads 1798185600.5.
std::optional<WallTime> ParseUnixTime(std::string_view text);

// Removes the digits at the front of `text`, and reads them as a decimal fraction of `unit`.
Duration TakeFraction(std::string_view& text, Duration unit);

}  // namespace env_vault
