#include "base/time_text.h"

#include <algorithm>
#include <cstdio>

#include "base/text.h"

namespace env_vault {
namespace {

namespace chrono = std::chrono;

constexpr chrono::sys_days kEndOfTime = chrono::year(2200) / 1 / 1;

// In `shape`, 9 stands for any digit.
bool StartsWithShape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char found) {
           return wanted == '9' ? found >= '0' && found <= '9' : wanted == found;
         });
}

int NumberAt(std::string_view text, size_t start, size_t digits = 2) {
  return static_cast<int>(ParseDecimal(text.substr(start, digits)).value_or(0));
}

Duration TakeSubseconds(std::string_view& text) {
  if (!StartsWithShape(text, ".9") && !StartsWithShape(text, ",9")) return {};
  text.remove_prefix(1);
  return TakeFraction(text, chrono::seconds(1));
}

std::optional<chrono::minutes> ParseOffset(std::string_view text) {
  if (text == "Z" || text == "z") return chrono::minutes(0);
  if (text.size() != 6 || !(StartsWithShape(text, "+99:99") || StartsWithShape(text, "-99:99")) ||
      NumberAt(text, 1) > 23 || NumberAt(text, 4) > 59) {
    return std::nullopt;
  }
  return chrono::minutes(60 * NumberAt(text, 1) + NumberAt(text, 4)) * (text[0] == '-' ? -1 : 1);
}

}  // namespace

Duration TakeFraction(std::string_view& text, Duration unit) {
  Duration sum{};
  for (; StartsWithShape(text, "9"); text.remove_prefix(1)) sum += (unit /= 10) * (text[0] - '0');
  return sum;
}

std::optional<WallTime> ParseRfc3339(std::string_view text) {
  if (!StartsWithShape(text, "9999-99-99") || text.find_first_of("Tt ") != 10 ||
      !StartsWithShape(text.substr(11), "99:99:99")) {
    return std::nullopt;
  }
  const auto date = chrono::year(NumberAt(text, 0, 4)) / NumberAt(text, 5) / NumberAt(text, 8);
  const int hour = NumberAt(text, 11);
  const int minute = NumberAt(text, 14);
  const int second = NumberAt(text, 17);
  text.remove_prefix(19);
  const Duration fraction = TakeSubseconds(text);
  const std::optional<chrono::minutes> offset = ParseOffset(text);
  if (!offset || !date.ok() || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const chrono::sys_days day = date;
  if (day < chrono::sys_days() || day >= kEndOfTime) return std::nullopt;
  return day + chrono::seconds(3600 * hour + 60 * minute + second) + fraction - *offset;
}

std::string FormatRfc3339(WallTime time) {
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date = day;
  const chrono::hh_mm_ss clock(time - day);
  char text[96];
  snprintf(text, sizeof(text), "%04d-%02u-%02uT%02ld:%02ld:%02ld.%09ldZ", int{date.year()},
           unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
           clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
  return text;
}

std::optional<WallTime> ParseUnixTime(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(whole.size());
  const Duration fraction = TakeSubseconds(text);
  const chrono::sys_seconds time{chrono::seconds(ParseDecimal(whole).value_or(INT64_MAX))};
  if (!text.empty() || time >= kEndOfTime) return std::nullopt;
  return time + fraction;
}

}  // namespace env_vault
