#include "base/time_text.h"

#include <cstdio>
#include <ctime>

#include "base/text.h"

namespace env_vault {
namespace {

namespace chrono = std::chrono;

constexpr chrono::sys_days kEndOfTime = chrono::year(2200) / 1 / 1;

// `format` must have only numeric fields, which no locale changes.
bool ReadFields(std::string_view text, const char* format, tm& fields) {
  const std::string copy(text);
  return !Contains(text, " ") &&
         strptime(copy.c_str(), format, &fields) == copy.c_str() + copy.size();
}

Duration TakeSubseconds(std::string_view& text) {
  if (text.find_first_of(".,") != 0 || text.find_first_of(kDigits) != 1) return {};
  text.remove_prefix(1);
  return TakeFraction(text, chrono::seconds(1));
}

std::optional<chrono::minutes> ParseOffset(std::string_view text) {
  if (text == "Z" || text == "z") return chrono::minutes(0);
  tm offset{};
  if (text.size() != 6 || text.find_first_of("+-") != 0 ||
      !ReadFields(text.substr(1), "%R", offset))
    return std::nullopt;
  return chrono::minutes(60 * offset.tm_hour + offset.tm_min) * (text[0] == '-' ? -1 : 1);
}

}  // namespace

Duration TakeFraction(std::string_view& text, Duration unit) {
  Duration sum{};
  for (; text.find_first_of(kDigits) == 0; text.remove_prefix(1))
    sum += (unit /= 10) * (text[0] - '0');
  return sum;
}

std::optional<WallTime> ParseRfc3339(std::string_view text) {
  tm fields{};
  if (text.size() < 19 || text.find_first_of("Tt ") != 10 ||
      !ReadFields(text.substr(0, 10), "%F", fields) ||
      !ReadFields(text.substr(11, 8), "%T", fields)) {
    return std::nullopt;
  }
  text.remove_prefix(19);
  const Duration fraction = TakeSubseconds(text);
  const std::optional<chrono::minutes> offset = ParseOffset(text);
  // timegm would take February 30 for a day in March.
  const auto date = chrono::year(1900 + fields.tm_year) / (1 + fields.tm_mon) / fields.tm_mday;
  if (!offset || !date.ok() || fields.tm_sec > 60) return std::nullopt;
  const chrono::sys_days day = date;
  if (day < chrono::sys_days() || day >= kEndOfTime) return std::nullopt;
  return day + chrono::seconds(3600 * fields.tm_hour + 60 * fields.tm_min + fields.tm_sec) +
         fraction - *offset;
}

std::string FormatRfc3339(WallTime time) {
  // gmtime_r would count leap seconds under a time zone such as right/UTC.
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  char text[64];
  snprintf(text, sizeof(text), "%d-%02u-%02uT%02ld:%02ld:%02ld.%09ldZ", int{date.year()},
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
