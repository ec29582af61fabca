#include "tools/check/on_node.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

std::vector<Finding> Missing(const Env& secret, const Env& env,
                             const std::vector<std::string>& adapters = {"mlx5_0", "mlx5_10"}) {
  const Resolved job(SnapshotOf({secret}), env);
  return FindMissingOnNode(*job.result, job.variables, {{"eth10", "lo"}, adapters}, Library::kNccl);
}

// The answer is the same for the secret and for the environment.
bool IsMissing(const std::string& name, const std::string& value) {
  const Env setting = {{"NCCL_" + name, value}};
  const size_t count = Missing(setting, {}).size();
  EXPECT_THAT(Missing({}, setting), SizeIs(count)) << value;
  return count > 0;
}

TEST(OnNode, OnlyTheValueInEffectCounts) {
  const Env good = {{"NCCL_IB_HCA", "mlx5"}};
  const Env bad = {{"NCCL_IB_HCA", "mlx4"}};
  EXPECT_THAT(Missing(good, bad), IsEmpty());
  EXPECT_THAT(Missing({{"NCCL_IB_DISABLE", "1"}}, bad), IsEmpty());
  EXPECT_THAT(Missing({{"NCCL_NET", "Socket"}}, bad), IsEmpty());
  EXPECT_THAT(Missing(good, With(bad, {{"NCCL_ENV_VAULT_PRECEDENCE", "env"}})).at(0).message,
              testing::StartsWith("in the environment or nccl.conf names an adapter"));
}

TEST(OnNode, ANetworkNeedsItsPluginOrAnAdapter) {
  EXPECT_TRUE(IsMissing("NET", "gIB"));
  EXPECT_FALSE(IsMissing("NET", "IB"));
  EXPECT_FALSE(IsMissing("NET", "socket"));
  EXPECT_THAT(Missing({{"NCCL_NET", "IB"}}, {}, {}), SizeIs(1));
  EXPECT_THAT(Missing({{"NCCL_NET", "gIB"}}, {{"NCCL_NET_PLUGIN", "libm.so.6"}}), IsEmpty());
  EXPECT_THAT(Missing({{"NCCL_NET", "gIB"}}, {{"NCCL_NET_PLUGIN", "none"}}), SizeIs(1));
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
