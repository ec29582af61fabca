#include <linux/magic.h>

#include "cache/cache_folder.h"
#include "cache/cache_key.h"
#include "cache/record.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(CacheKey, OpensOnlyWhatItSealed) {
  const CacheKey key = CacheKey::Derive("one credential").value();
  const std::string sealed = key.Seal("text").value();
  EXPECT_EQ(key.Open(sealed).value().view(), "text");
  EXPECT_NE(key.Seal("text"), sealed) << "a nonce must never repeat";
  EXPECT_FALSE(CacheKey::Derive("another credential").value().Open(sealed));
  for (size_t at = 0; at < sealed.size(); ++at) {
    std::string damaged = sealed;
    damaged[at] ^= 1;
    EXPECT_FALSE(key.Open(damaged)) << at;
    EXPECT_FALSE(key.Open(sealed.substr(0, at))) << at;
  }
}

TEST(CacheRecord, IsAMissUnlessWhole) {
  const std::vector<SecretPath> paths = {{"secret/nccl"}};
  EXPECT_TRUE(DecodeRecord(R"({"time":1,"layers":[{"version":1,"entries":{}}]})", paths));
  for (const char* text : {"", R"({"layers":[{"version":1,"entries":{}}]})",
                           R"({"time":1,"layers":[]})", R"({"time":1,"layers":[{"version":1}]})",
                           R"({"time":1,"layers":[{"version":1,"entries":{"A":1}}]})",
                           R"({"time":1,"kind":99,"message":"m"})", R"({"time":1,"kind":4})"}) {
    EXPECT_FALSE(DecodeRecord(text, paths)) << text;
  }
}

TEST(CacheFolder, TellsNetworkFileSystemsFromLocalOnes) {
  for (const uint32_t type : {NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, V9FS_MAGIC, AFS_SUPER_MAGIC}) {
    EXPECT_TRUE(IsNetworkFileSystem(type)) << type;
  }
  for (const uint32_t type :
       {TMPFS_MAGIC, EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC}) {
    EXPECT_FALSE(IsNetworkFileSystem(type)) << type;
  }
}

}  // namespace
}  // namespace env_vault
