#include "settings/parsers.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Parsers, ReadEverySpellingOfABoolean) {
  for (const char* yes : {"1", "TRUE", "t", "Yes", "oN"}) EXPECT_TRUE(*ParseBoolean(yes)) << yes;
  for (const char* no : {"0", "False", "F", "NO", "off"}) EXPECT_FALSE(*ParseBoolean(no)) << no;
}

TEST(Parsers, ReadSecondsAndGoDurations) {
  const std::map<std::string, Duration> cases = {
      {"30", 30s},     {"010", 10s},   {"1500ms", 1500ms}, {"1m30s", 90s},
      {"1.5h", 90min}, {".5s", 500ms}, {"250us", 250us},   {"2d", 48h}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(*ParseDuration(text), expected) << text;
  for (const char* text : {"-1", "1.5", "s", ".s", "1 s", "1m30", "1x", "99999999999999999999h"}) {
    EXPECT_THAT(ParseDuration(text), Not(Succeeds())) << text;
  }
}

TEST(Parsers, ReadUnixAndRfc3339Times) {
  for (const char* text :
       {"1709210096.25", "2024-02-29T12:34:56.25Z", "2024-02-29t12:34:56.250000000001z",
        "2024-02-29 18:04:56,25+05:30", "2024-02-28T23:34:56.25-13:00"}) {
    EXPECT_EQ(ParseTime(text)->time_since_epoch(), 1709210096250ms) << text;
  }
  for (const char* text : {"1709210096250", "-1", "1.", "1e9", "2024-02-29", "2024-02-29T12:34:56",
                           "2023-02-29T12:34:56Z", "2024-02-29T24:00:00Z", "9999-01-01T00:00:00Z",
                           "2024-02-29T12:34:56+0530"}) {
    EXPECT_THAT(ParseTime(text), Not(Succeeds())) << text;
  }
}

}  // namespace
}  // namespace env_vault
