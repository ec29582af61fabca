#include "base/wiping.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(WipedText, StaysTerminatedAsItChanges) {
  WipedText secret;
  EXPECT_STREQ(secret.c_str(), "");
  secret.Append("abc").Append('d');
  EXPECT_STREQ(secret.c_str(), "abcd");
  secret.Resize(2);
  EXPECT_STREQ(secret.c_str(), "ab");
}

TEST(ReallocateWiping, KeepsTheBytesAsABlockGrows) {
  auto* small = static_cast<char*>(ReallocateWiping(nullptr, 4));
  memcpy(small, "abc", 4);
  EXPECT_EQ(ReallocateWiping(small, 2), small);
  auto* large = static_cast<char*>(ReallocateWiping(small, 100000));
  large[99999] = 'x';
  EXPECT_STREQ(large, "abc");
  WipeAndFree(large);
}

}  // namespace
}  // namespace env_vault
