#include "base/text.h"

#include "base/printable.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Text, ParsesOnlyPlainDecimals) {
  EXPECT_EQ(ParseDecimal("010"), 10);
  for (const char* text : {"", "-1", "+1", "1 ", "0x10", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseDecimal(text), std::nullopt) << text;
  }
}

TEST(Text, FindsTheNearestNameInAnyCase) {
  EXPECT_EQ(NearestName("nccl_algoo", {"NCCL_PROTO", "NCCL_ALGO", "NCCL_NET"}), "NCCL_ALGO");
  EXPECT_EQ(NearestName("NCCL_AGLO", {"NCCL_ALGO"}), "NCCL_ALGO");
  EXPECT_EQ(NearestName("NCCL_NIC", {"NCCL_NET"}), "");
  EXPECT_EQ(NearestName("NCCL_BUFSIZ", {"NCCL_BUFFSIZE"}), "NCCL_BUFFSIZE");
  EXPECT_EQ(NearestName("NCCL_BUFFER", {"NCCL_BUFFSIZE"}), "");
}

TEST(Printable, EscapesWhatCouldForgeALineOrSteerATerminal) {
  EXPECT_EQ(Printable("a\r\n\t\x1b[2J\xff\u009b\u00e9"), "a\\r\\n\\t\\x1b[2J\\xff\\xc2\\x9b\u00e9");
  EXPECT_EQ(Printable("abcdef", 4), "abcd...");
  EXPECT_EQ(Printable("abcd", 4), "abcd");
}

TEST(Redact, HidesTheSecretAndItsPieces) {
  EXPECT_EQ(Redact("bad 0123456789abcdef!", "0123456789abcdef"), "bad [redacted]!");
  EXPECT_EQ(Redact("bad 23456789...", "0123456789abcdef"), "bad [redacted]...");
  EXPECT_EQ(Redact("bad root", "root"), "bad [redacted]");
  EXPECT_EQ(Redact("denied", ""), "denied");
}

}  // namespace
}  // namespace env_vault
