#include "base/sealing_key.h"

#include <gtest/gtest.h>

namespace env_vault {
namespace {

TEST(SealingKey, OpensOnlyWhatItSealed) {
  const SealingKey key("one credential");
  const std::string sealed = key.Seal("text");
  EXPECT_EQ(key.Open(sealed).value().view(), "text");
  EXPECT_NE(key.Seal("text"), sealed) << "a nonce must never repeat";
  EXPECT_FALSE(SealingKey("another credential").Open(sealed));
  for (size_t at = 0; at < sealed.size(); ++at) {
    std::string damaged = sealed;
    damaged[at] ^= 1;
    EXPECT_FALSE(key.Open(damaged)) << at;
    EXPECT_FALSE(key.Open(sealed.substr(0, at))) << at;
  }
}

}  // namespace
}  // namespace env_vault
