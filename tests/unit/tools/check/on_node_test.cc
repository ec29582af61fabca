#include "tools/check/on_node.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

bool IsMissing(const std::string& name, const std::string& value) {
  const Snapshot snapshot = SnapshotOf({{{"NCCL_" + name, value}}});
  const Devices devices{{"eth10", "lo"}, {"mlx5_0", "mlx5_10"}};
  return !FindMissingOnNode(Resolved(snapshot)->answers, devices, Library::kNccl).empty();
}

TEST(OnNode, InterfacesAndAdapters) {
  for (const char* value : {"eth1", "ens,eth", "^lo", "=lo", "^=eth1,lo"})
    EXPECT_FALSE(IsMissing("SOCKET_IFNAME", value)) << value;
  for (const char* value : {"=eth1", "Eth", "^lo,eth"})
    EXPECT_TRUE(IsMissing("SOCKET_IFNAME", value)) << value;
  for (const char* value : {"mlx5", "mlx5_1", "=mlx5_0:1", "^mlx5_7", ""})
    EXPECT_FALSE(IsMissing("IB_HCA", value)) << value;
  for (const char* value : {"=mlx5_1", "mlx5_0,mlx5_2"})
    EXPECT_TRUE(IsMissing("IB_HCA", value)) << value;
  EXPECT_FALSE(IsMissing("IB_HCA@tag:elsewhere", "mlx4"));
  EXPECT_THAT(Devices::OfThisNode().interfaces, testing::Contains("lo"));
}

TEST(OnNode, FilesAndPlugins) {
  const TempDir folder;
  EXPECT_FALSE(IsMissing("TOPO_FILE", folder.Write("topo.xml", "")));
  EXPECT_TRUE(IsMissing("TOPO_FILE", folder.Path("other.xml")));
  EXPECT_FALSE(IsMissing("TOPO_DUMP_FILE", folder.Path("other.xml")));
  EXPECT_FALSE(IsMissing("NET_PLUGIN", "none"));
  EXPECT_FALSE(IsMissing("NET_PLUGIN", "absent,libm.so.6"));
  EXPECT_TRUE(IsMissing("TUNER_PLUGIN", "absent"));
  EXPECT_TRUE(IsMissing("NET_PLUGIN", folder.Path("topo.xml")));
}

}  // namespace
}  // namespace env_vault
