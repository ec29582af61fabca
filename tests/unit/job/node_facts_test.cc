#include "job/node_facts.h"

#include <sys/stat.h>

#include "support/fakes.h"
#include "support/process.h"

namespace env_vault {
namespace {

TEST(NodeFacts, TheGpuIsTheFirstThatTheDriverNames) {
  const test_support::TempDir root;
  root.Write("sys/class/drm/card0/device/vendor", "0x1a03\n");
  root.Write("sys/class/drm/card10/device/product_name", "later\n");
  root.Write("sys/class/drm/card2/device/product_name", "AMD Instinct MI300X OAM\n");
  EXPECT_THAT(ReadNodeFact(Fact::kGpu, root.path()), ElementsAre("AMD Instinct MI300X OAM"));
  root.Write("proc/driver/nvidia/gpus/0000:9a:00.0/information", "Model: \t\t later\n");
  root.Write("proc/driver/nvidia/gpus/0000:19:00.0/information",
             "Model: \t\t NVIDIA H200\nIRQ:   \t\t 16\n");
  EXPECT_THAT(ReadNodeFact(Fact::kGpu, root.path()), ElementsAre("NVIDIA H200"));
}

TEST(NodeFacts, WhatCannotBeReadIsUnknown) {
  const test_support::TempDir root;
  root.Write("proc/driver/nvidia/gpus", "not a folder");
  EXPECT_THAT(ReadNodeFact(Fact::kGpu, root.path()), testing::IsEmpty());
  const std::string product = root.Write("sys/class/dmi/id/product_name", "DGX H100 \n");
  EXPECT_THAT(ReadNodeFact(Fact::kProduct, root.path()), ElementsAre("DGX H100"));
  ASSERT_EQ(remove(product.c_str()) + mkfifo(product.c_str(), 0600), 0);
  EXPECT_THAT(ReadNodeFact(Fact::kProduct, root.path()), testing::IsEmpty());
}

TEST(NodeFacts, ANodeHasAGpuIfItHasItsDeviceFile) {
  for (const char* file : {"dev/nvidia3", "dev/kfd", "proc/driver/nvidia/gpus/0/information"}) {
    const test_support::TempDir root;
    root.Write("dev/nvidiactl", "");
    EXPECT_FALSE(NodeHas(Fact::kGpu, root.path()));
    root.Write(file, "");
    EXPECT_TRUE(NodeHas(Fact::kGpu, root.path())) << file;
  }
}

TEST(NodeFacts, HostAndArchAreUnames) {
  EXPECT_EQ(ReadNodeFact(Fact::kArch).at(0) + "\n", test_support::RunProcess({"uname", "-m"}).out);
  EXPECT_EQ(ReadNodeFact(Fact::kHost).at(0) + "\n",
            test_support::RunProcess({"sh", "-c", "uname -n | cut -d. -f1"}).out);
}

}  // namespace
}  // namespace env_vault
