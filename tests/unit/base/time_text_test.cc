#include "base/time_text.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(TimeText, WritesInUtcWhatItRead) {
  for (const auto& [text, utc] :
       Env{{"1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000000000Z"},
           {"1970-01-01T00:00:00.5+00:01", "1969-12-31T23:59:00.500000000Z"},
           {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00.000000000Z"},
           {"2024-02-29 23:00:00,000000001-01:30", "2024-03-01T00:30:00.000000001Z"},
           {"2199-12-31t23:59:59.999999999z", "2199-12-31T23:59:59.999999999Z"}}) {
    const std::optional<WallTime> time = ParseRfc3339(text);
    EXPECT_EQ(time ? FormatRfc3339(*time) : "refused", utc) << text;
  }
}

TEST(TimeText, RefusesWhatIsNoTime) {
  for (const char* text :
       {"", "2024-01-01T", "2024-04-31T00:00:00Z", "2100-02-29T00:00:00Z", "2024-13-01T00:00:00Z",
        "2024-01-00T00:00:00Z", "2024-1-1T0:0:0Z", "2024-01-01T 1:00:00Z", "2024-01-01T00:00:61Z",
        "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00Zx", "2024-01-01T00:00:00+",
        "2024-01-01T00:00:00+24:00", "2024-01-01T00:00:00+01:60", "2024-01-01T00:00:00+01:00 ",
        "1969-12-31T23:59:59Z", "2200-01-01T00:00:00Z"}) {
    EXPECT_FALSE(ParseRfc3339(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace env_vault
