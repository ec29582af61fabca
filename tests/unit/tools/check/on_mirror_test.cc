#include "tools/check/on_mirror.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(OnMirror, AMountThatCachesLongerThanTheDelay) {
  const TempDir folder;
  LoadResult load;
  load.settings.mirror = folder.Path("on nfs/mirror");
  const auto findings = [&](const std::string& mount, const std::string& metrics = "") {
    folder.Write("on nfs/mirror/metrics.prom", metrics);
    const std::string table =
        Concat("s:/ / nfs rw,acdirmax=999 0 0\n", "s:/a ", folder.path(), "/on\\040nfs ", mount,
               " 0 0\ns:/b ", folder.path(), "/on nfs rw,acdirmax=999 0 0\n");
    std::string lines;
    for (const Finding& finding : FindInMirror(load, folder.Write("mounts", table).c_str()))
      lines += Describe(finding);
    return lines;
  };
  const std::string slow = "nfs4 rw,acregmin=600,acregmax=600,acdirmin=600,acdirmax=600,hard";
  EXPECT_THAT(findings(slow), AllOf(HasSubstr("SYNC_DELAY=630s"), HasSubstr("[short-delay]")));
  EXPECT_EQ(findings(slow, "nccl_vault_mirror_delay_seconds 630\n"), "");
  EXPECT_EQ(findings("nfs rw,hard"), "");
  EXPECT_THAT(findings("nfs rw,hard", "nccl_vault_mirror_delay_seconds 10\n"),
              HasSubstr("for 60 s"));
  EXPECT_EQ(findings("lustre rw", "nccl_vault_mirror_delay_seconds 0\n"), "");
}

}  // namespace
}  // namespace env_vault
