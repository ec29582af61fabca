#include "secret/resolve.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

class ResolveTest : public testing::Test {
 protected:
  // Two layers have the name: the first with "first", and the second with "second".
  Answer AnswerFor(const std::string& name, const Env& env = {},
                   Deliverer deliverer = Deliverer::kPlugin) {
    return resolved_
        .emplace(SnapshotOf({{{name, "first"}}, {{name, "second"}}}), env, Node(), deliverer)
        ->answers.at(0);
  }

  // The initials of those who put the name into the environment: plugin, launcher and command.
  std::string Exporters(const std::string& name, const std::string& list) {
    std::string initials;
    for (const auto& [initial, deliverer] : {std::pair('p', Deliverer::kPlugin),
                                             {'l', Deliverer::kLauncher},
                                             {'c', Deliverer::kCommand}}) {
      if (AnswerFor(name, {{"NCCL_ENV_VAULT_EXPORT", list}}, deliverer).NeedsExport())
        initials += initial;
    }
    return initials;
  }

 private:
  std::optional<Resolved> resolved_;
};

TEST_F(ResolveTest, TheFirstLayerWinsUnlessPrecedenceSaysOtherwise) {
  Answer answer = AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", "own"}});
  EXPECT_EQ(answer.value, "first");
  EXPECT_THAT(answer.Sources(), ElementsAre("secret/0@1", "secret/1@1", "environment"));
  EXPECT_TRUE(answer.Overrules());

  answer = AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", ""}, {"NCCL_ENV_VAULT_PRECEDENCE", "env"}});
  EXPECT_EQ(answer.value, "");
  EXPECT_THAT(answer.Sources(), ElementsAre("environment", "secret/0@1", "secret/1@1"));
  EXPECT_TRUE(answer.Yields());
  EXPECT_FALSE(answer.NeedsExport());
  EXPECT_FALSE(AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", "first"}}).Overrules());
}

TEST_F(ResolveTest, ANameThatIsReadBeforeTheSecretHasTheEnvironmentsValue) {
  for (const char* name : {"VAULT_NAMESPACE", "HOME"}) {
    EXPECT_EQ(AnswerFor(name, {{name, "own"}}).InEffect(), "own") << name;
    const Answer unset = AnswerFor(name);
    EXPECT_EQ(unset.InEffect(), std::nullopt) << name;
    EXPECT_EQ(unset.Sources().front(), "environment") << name;
    EXPECT_TRUE(unset.IsLate()) << name;
  }
}

TEST_F(ResolveTest, TheUsersLogLevelWinsUnlessItIsLocked) {
  const Env user = {{"NCCL_DEBUG", "INFO"}};
  EXPECT_EQ(AnswerFor("NCCL_DEBUG", user, Deliverer::kLauncher).value, "INFO");
  EXPECT_EQ(AnswerFor("NCCL_DEBUG", {}, Deliverer::kLauncher).value, "first");
  const Env locked = {{"NCCL_DEBUG", "WARN"}, {"NCCL_ENV_LOCKED", "NCCL_DEBUG"}};
  EXPECT_EQ(Resolved(SnapshotOf({locked}), user, {}, Deliverer::kLauncher)->answers.at(0).value,
            "WARN");
}

TEST_F(ResolveTest, EveryTuningNameIsExportedAndNoPrivateOne) {
  const Env expected = {{"NCCL_IB_HCA", "plc"},
                        {"NCCL_CROSS_NIC", "plc"},
                        {"RCCL_TREES", "plc"},
                        {"FI_PROVIDER", "plc"},
                        {"FI_ANY", "plc"},
                        {"SHARP_COLL_ENABLE_SAT", "plc"},
                        {"NCCL_DEBUG", "plc"},
                        {"OMPI_MCA_pml", "plc"},
                        {"GLOO_SOCKET_IFNAME", "plc"},
                        {"NVSHMEM_ANY", "plc"},
                        {"CUDA_MODULE_LOADING", "plc"},
                        {"NCCL_IB_TYPO", "c"},
                        {"NCCL_SOCKET_MAGIC", "c"},
                        {"LD_PRELOAD", ""},
                        {"MY_KEY", ""},
                        {"FI_A B", ""},
                        {"auto", ""},
                        {"NCCL_ENV_PLUGIN", ""}};
  for (const auto& [name, exporters] : expected) {
    EXPECT_EQ(Exporters(name, ""), exporters) << name;
    EXPECT_EQ(Exporters(name, "LISTED, auto"), exporters) << name;
  }
}

TEST_F(ResolveTest, AListInExportAddsToTheTuningNamesUnlessItHasNone) {
  for (const char* name : {"MY_KEY", "LD_PRELOAD", "NCCL_SOCKET_MAGIC", "FI_PROVIDER", "NCCL_ALGO"})
    EXPECT_EQ(Exporters(name, "MY*,LD_PRELOAD,NCCL_SOCKET_MAGIC"), "plc") << name;
  EXPECT_EQ(Exporters("NCCL_IB_TYPO", "MY*"), "");
  EXPECT_EQ(Exporters("MY KEY", "MY*"), "");
  EXPECT_EQ(Exporters("VAULT_TOKEN", "V*"), "");
  EXPECT_EQ(Exporters("FI_PROVIDER", "none,FI_*"), "plc");
  EXPECT_EQ(Exporters("NCCL_ALGO", "none,FI_*"), "");
}

}  // namespace
}  // namespace env_vault
