#include "base/unicode.h"

#include <iconv.h>

#include "base/printable.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Unicode, AcceptsOnlyWellFormedUtf8) {
  EXPECT_TRUE(IsValidUtf8("a\u00e9\u4e2d\U0001f600\U0010ffff"));
  for (const char* text : {"\x80", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xb0\x80", "\xf4\x90\x80\x80",
                           "\xf8\x88\x80\x80", "\xe4\xb8", "\xc3("}) {
    EXPECT_FALSE(IsValidUtf8(text)) << Printable(text);
  }
}

TEST(Unicode, DecodesFilesAsEditorsSaveThem) {
  EXPECT_EQ(DecodeText("\xef\xbb\xbfhvs").view(), "hvs");
  EXPECT_EQ(DecodeText("\xff\xfeh\0\xe9\0\x2d\x4e\x3d\xd8\0\xde"s).view(),
            "h\u00e9\u4e2d\U0001f600");
  EXPECT_EQ(DecodeText("\xfe\xff\0h\0i"s).view(), "hi");
  for (const std::string& broken :
       {"\xff\xfeh\0i"s, "h\0i\0\0\0j\0"s, "\xff\xfe\x3d\xd8h\0"s, "\xff\xfe\0\xde\0\xde"s}) {
    EXPECT_EQ(DecodeText(broken).view(), broken);
  }
}

TEST_F(SeededTest, Utf8ValidationAgreesWithIconv) {
  iconv_t to_utf16 = iconv_open("UTF-16LE", "UTF-8");
  ASSERT_NE(reinterpret_cast<intptr_t>(to_utf16), -1);
  const std::string edges =
      "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xee\xef\xf0\xf4\xf5\xff";
  for (int round = 0; round < 100000; ++round) {
    std::string text;
    for (size_t length = 1 + Below(4); length > 0; --length) text += edges[Below(edges.size())];
    char converted[16];
    char* in = text.data();
    char* out = converted;
    size_t in_left = text.size();
    size_t out_left = sizeof(converted);
    ASSERT_EQ(IsValidUtf8(text), iconv(to_utf16, &in, &in_left, &out, &out_left) == 0)
        << testing::PrintToString(text);
  }
  iconv_close(to_utf16);
}

}  // namespace
}  // namespace env_vault
