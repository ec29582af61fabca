#include "job/decision.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

// Gives the warnings, or the failure after "stop: ".
std::string Outcome(const Env& entries, const Node& node, Deliverer deliverer,
                    const Env& env = {}) {
  const LoadResult load{
      .settings = *SettingsFrom(env), .snapshot = SnapshotOf({entries}), .node = node};
  const Variables variables = VariablesOf({env, {}, env}, {}, load.snapshot);
  const Result<Decision> decision = Decide(load, variables, deliverer);
  return decision.ok() ? Join(decision->warnings, "\n") : "stop: " + decision.error().message;
}

TEST(Decision, HardwareWithoutANameStopsALauncherIfItCouldChangeAnAnswer) {
  for (const Fact fact : {Fact::kGpu, Fact::kProduct}) {
    const std::string name(NameOf(fact));
    const Env entries = {{"NCCL_ALGO@" + name + ":*H100*", "Ring"}};
    const std::string line = "cannot tell this node's " + name +
                             ", which may decide NCCL_ALGO; give it in NCCL_ENV_VAULT_FACTS";
    const Node nameless{.unnamed = {fact}};
    EXPECT_EQ(Outcome(entries, nameless, Deliverer::kLauncher), "stop: " + line);
    EXPECT_EQ(Outcome(entries, nameless, Deliverer::kPlugin), line);
    EXPECT_EQ(Outcome(entries, {}, Deliverer::kLauncher), "") << "a node that has none";
    EXPECT_EQ(Outcome(With(entries, {{"NCCL_ALGO@tag:a", "Tree"}}), nameless, Deliverer::kLauncher,
                      {{"NCCL_ENV_VAULT_FACTS", "tag:a"}}),
              "");
  }
}

TEST(Decision, ALauncherLeavesToThePluginOnlyWhatThatCanDeliverInTime) {
  EXPECT_EQ(Outcome({{"NCCL_ALGO@nccl:2.30", "Ring"}}, {}, Deliverer::kLauncher), "");
  EXPECT_THAT(Outcome({{"UCX_TLS@nccl:2.30", "rc"}}, {}, Deliverer::kLauncher),
              testing::StartsWith("stop: the library's version decides UCX_TLS; give --nccl"));
}

TEST(Decision, OneWarningNamesWhatIsOverruledAndWhatComesTooLate) {
  const Env entries = {{"NCCL_ALGO", "Ring"},
                       {"NCCL_PROTO", "LL"},
                       {"UCX_TLS", "rc"},
                       {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
                       {"OMPI_MCA_pml", "ucx"},
                       {"NCCL_DEBUG", "WARN"},
                       {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}};
  const Env user = {{"NCCL_ALGO", "Tree"}, {"NCCL_PROTO", "LL"}, {"NCCL_IB_SL", "1"}};
  const std::string overruled =
      "overrules the environment for: NCCL_ALGO, NCCL_IB_SL; to keep yours for one run, set "
      "NCCL_ENV_VAULT_OVERRIDE=NCCL_ALGO";
  EXPECT_EQ(Outcome(entries, {}, Deliverer::kPlugin, user),
            overruled + "; comes too late for: CUDA_DEVICE_ORDER, OMPI_MCA_pml");
  EXPECT_EQ(Outcome(entries, {}, Deliverer::kLauncher, user), overruled);
}

}  // namespace
}  // namespace env_vault
