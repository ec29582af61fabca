// Holds the findings on ties to what nodes with generated names would do.

#include "support/fakes.h"
#include "tools/edit/lint/pairs.h"

namespace env_vault {
namespace {

class TiesProperty : public SeededTest {
 protected:
  std::string OneOf(const std::vector<std::string>& choices) {
    return choices[Below(choices.size())];
  }

  // Checks secrets of a few patterns each, and gives how many had a tie.
  int CountTies(Fact fact, const std::vector<std::string>& names,
                const std::function<std::string()>& make_pattern) {
    int count = 0;
    for (int round = 0; round < 150; ++round) {
      Env entries;
      for (size_t left = 2 + Below(3); left > 0; --left)
        entries[Concat("A@", NameOf(fact), ":", make_pattern())] = Concat(Below(3));
      const Snapshot snapshot = SnapshotOf({entries});
      const bool some_node_fails = std::ranges::any_of(names, [&](const std::string& name) {
        const Facts node = {{fact, {name}}};
        return !Select(snapshot, [&](const Condition& one) {
                  return Holds(one, node);
                }).tie.empty();
      });
      EXPECT_EQ(!FindBadPairs(snapshot.layers.front().payload, false).empty(), some_node_fails)
          << testing::PrintToString(entries);
      count += some_node_fails ? 1 : 0;
    }
    return count;
  }
};

TEST_F(TiesProperty, AreFoundJustWhereSomeHostWouldFail) {
  // No pattern has an x, which so stands for all other characters.
  std::vector<std::string> hosts = {"n"};
  for (size_t at = 0; hosts[at].size() < 5; ++at) {
    for (const char* character : {"0", "1", "2", "x"}) hosts.push_back(hosts[at] + character);
  }
  const int ties = CountTies(Fact::kHost, hosts, [&] {
    const std::vector<std::string> parts = {"0", "1", "2", "?", "[01]", "[1-2]", "[!0]", ""};
    const std::string first = OneOf(parts);
    const std::string star = OneIn(3) ? "*" : "";
    return Concat("n", first, star, OneOf(parts));
  });
  EXPECT_THAT(ties, AllOf(testing::Gt(30), testing::Lt(120)));
}

TEST_F(TiesProperty, AreFoundJustWhereSomeGpuWouldFail) {
  std::vector<std::string> gpus = {"NVIDIA H100 80GB HBM3", "NVIDIA H100 PCIe",
                                   "NVIDIA A100 80GB PCIe", "AMD Instinct MI300X"};
  for (const char* model : {"H200", "GH200 480GB", "B200", "GB200", "L40", "L40S"})
    gpus.push_back(Concat("NVIDIA ", model));
  for (const char* kind : {"SXM4-40", "SXM4-80", "PCIE-40"})
    gpus.push_back(Concat("NVIDIA A100-", kind, "GB"));
  const int ties = CountTies(Fact::kGpu, gpus, [&] {
    return OneOf({"*H100*", "*A100*", "*H200*", "*B200*", "*GB200*", "*80GB*", "*40GB", "*PCIe*",
                  "*L40*", "*L40S*", "*MI300*", "AMD*", "NVIDIA [AH]100*"});
  });
  EXPECT_THAT(ties, AllOf(testing::Gt(20), testing::Lt(120)));
}

}  // namespace
}  // namespace env_vault
