#include "snapshot/resolve.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

class ResolveTest : public testing::Test {
 protected:
  // Two layers have the name: the first with "first", and the second with "second".
  Answer AnswerFor(const std::string& name, const Env& changes = {}) {
    snapshot = SnapshotOf({{{name, "first"}}, {{name, "second"}}});
    environment = changes;
    return Resolve(snapshot, *SettingsFrom(environment), environment)->answers.at(0);
  }

  Snapshot snapshot;
  Env environment;
};

TEST_F(ResolveTest, TheFirstLayerWinsUnlessPrecedenceSaysOtherwise) {
  Answer answer = AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", "own"}});
  EXPECT_EQ(answer.value, "first");
  EXPECT_THAT(answer.origins,
              ElementsAre(&snapshot.layers.front(), &snapshot.layers.back(), nullptr));
  EXPECT_EQ(answer.conflict, Conflict::kSecretWins);

  answer = AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", ""}, {"NCCL_ENV_VAULT_PRECEDENCE", "env"}});
  EXPECT_EQ(answer.value, "");
  EXPECT_THAT(answer.origins,
              ElementsAre(nullptr, &snapshot.layers.front(), &snapshot.layers.back()));
  EXPECT_EQ(answer.conflict, Conflict::kEnvironmentWins);
  EXPECT_EQ(answer.by_command, Export::kEnvironmentWins);
  EXPECT_EQ(AnswerFor("NCCL_ALGO", {{"NCCL_ALGO", "first"}}).conflict, Conflict::kNone);
}

TEST_F(ResolveTest, ANameThatIsReadBeforeTheSecretHasTheEnvironmentsValue) {
  for (const char* name : {"NCCL_DEBUG", "VAULT_NAMESPACE", "HOME"}) {
    EXPECT_EQ(AnswerFor(name, {{name, "own"}}).value, "own") << name;
    const Answer unset = AnswerFor(name);
    EXPECT_EQ(unset.value, std::nullopt) << name;
    EXPECT_EQ(unset.origins.front(), nullptr) << name;
    EXPECT_EQ(unset.conflict, Conflict::kTooLate) << name;
    EXPECT_FALSE(unset.reaches_reader) << name;
  }
  EXPECT_EQ(AnswerFor("NCCL_DEBUG", {{"NCCL_DEBUG", "own"}}).by_command, Export::kYes);
  EXPECT_EQ(AnswerFor("NCCL_ENV_PLUGIN").by_command, Export::kSetting);
}

TEST_F(ResolveTest, ExportReplacesTheCommandsUsualList) {
  const Env exporting = {{"NCCL_ENV_VAULT_EXPORT", "MY*"}};
  EXPECT_EQ(AnswerFor("FI_PROVIDER").by_plugin, Export::kNotListed);
  EXPECT_EQ(AnswerFor("FI_PROVIDER").by_command, Export::kYes);
  EXPECT_EQ(AnswerFor("FI_PROVIDER", exporting).by_command, Export::kNotListed);
  EXPECT_EQ(AnswerFor("MY_KEY", exporting).by_plugin, Export::kYes);
  EXPECT_EQ(AnswerFor("MY KEY", exporting).by_plugin, Export::kBadName);
  EXPECT_FALSE(AnswerFor("MY KEY", exporting).reaches_reader);
}

TEST_F(ResolveTest, AutoCoversWhatIsKnownToNeedIt) {
  // Each pair says whether the plugin exports the name, and whether the commands pass it on.
  const std::map<std::string, std::pair<bool, bool>> expected = {
      {"NCCL_IB_HCA", {true, true}},
      {"NCCL_PXN_DISABLE", {true, true}},
      {"RCCL_TREES", {true, true}},
      {"FI_PROVIDER", {true, true}},
      {"SHARP_COLL_ENABLE_SAT", {true, true}},
      {"NCCL_CROSS_NIC", {false, true}},
      {"NCCL_DEBUG", {false, true}},
      {"NCCL_IB_TYPO", {false, true}},
      {"OMPI_MCA_pml", {false, true}},
      {"CUDA_MODULE_LOADING", {false, true}},
      {"LD_PRELOAD", {false, false}},
      {"MY_KEY", {false, false}},
      {"auto", {false, false}},
      {"NCCL_ENV_PLUGIN", {false, false}},
      {"LISTED", {true, true}}};
  for (const auto& [name, covered] : expected) {
    const Answer answer = AnswerFor(name, {{"NCCL_ENV_VAULT_EXPORT", "LISTED, auto"}});
    EXPECT_EQ(std::pair(answer.by_plugin == Export::kYes, answer.by_command == Export::kYes),
              covered)
        << name;
  }
}

}  // namespace
}  // namespace env_vault
