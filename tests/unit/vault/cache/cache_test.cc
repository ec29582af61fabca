#include <linux/magic.h>

#include "support/fakes.h"
#include "vault/cache/cache_folder.h"
#include "vault/cache/shared_read.h"

namespace env_vault {
namespace {

TEST(SharedRead, IsAMissUnlessWhole) {
  EXPECT_TRUE(DecodeSharedRead(R"({"time":1,"phase":4,"layers":[{"version":1,"entries":{}}]})"));
  EXPECT_TRUE(DecodeSharedRead(R"({"time":1,"phase":4,"kind":4,"message":"m"})"));
  for (const char* text :
       {"", R"({"phase":4,"layers":[{"version":1,"entries":{}}]})",
        R"({"time":1,"phase":4,"layers":[]})", R"({"time":1,"phase":4,"layers":[{"version":1}]})",
        R"({"time":1,"phase":4,"layers":[{"version":1,"entries":{"A":1}}]})",
        R"({"time":1,"phase":5,"kind":4,"message":"m"})",
        R"({"time":1,"phase":4,"kind":99,"message":"m"})", R"({"time":1,"phase":4,"kind":4})"}) {
    EXPECT_FALSE(DecodeSharedRead(text)) << text;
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
