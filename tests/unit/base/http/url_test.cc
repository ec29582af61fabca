#include "base/http/url.h"

#include <gtest/gtest.h>

namespace env_vault {
namespace {

TEST(Url, APathIsNotCutAtANul) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(EncodePath("secret/a\0b c"sv), "secret/a%00b%20c");
  EXPECT_EQ(PercentEncode(""), "");
}

}  // namespace
}  // namespace env_vault
