#include "job/record/compose.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

Record RecordOf(const Result<Snapshot>& snapshot, const Env& env = {}) {
  const LoadResult load{*SettingsFrom(env), "secret/0", {}, snapshot};
  const Variables variables = VariablesOf({env, {}, env}, load.settings.hand_over, snapshot);
  const Result<Decision> decision = Decide(load, variables, Deliverer::kPlugin);
  return InitRecord({{}, {}, load, decision, load.settings.required, variables});
}

Given SettingOf(const Record& record, const std::string& name) {
  const auto found = std::ranges::find(record.settings, name, &Given::name);
  return found == record.settings.end() ? Given() : *found;
}

TEST(InitRecord, GivesEachValueWithItsSourceAndWhatThatOverruled) {
  const Record record =
      RecordOf(SnapshotOf({{{"NCCL_ALGO", "Ring"}},
                           {{"NCCL_ALGO", "Tree"}, {"NCCL_ENV_LOCKED", "NCCL_IB_SL"}}}),
               {{"NCCL_ALGO", "NVLS"}, {"NCCL_IB_SL", "1"}, {"NCCL_PROTO", "LL"}});
  EXPECT_EQ(record.outcome, kLoaded);
  EXPECT_EQ(SettingOf(record, "NCCL_ALGO"), (Given{.name = "NCCL_ALGO",
                                                   .value = "Ring",
                                                   .source = "secret/0@1",
                                                   .overruled = {"secret/1@1", "environment"}}));
  EXPECT_EQ(SettingOf(record, "NCCL_IB_SL"), (Given{.name = "NCCL_IB_SL",
                                                    .source = "secret/1@1",
                                                    .locked = true,
                                                    .overruled = {"environment"}}));
  EXPECT_EQ(SettingOf(record, "NCCL_PROTO"),
            (Given{.name = "NCCL_PROTO", .value = "LL", .source = "environment"}));
}

TEST(InitRecord, NamesAPrivateEntryAndHoldsNothingOfItsValue) {
  const Record record =
      RecordOf(SnapshotOf({{{"MY_KEY", "MARKED"}, {"NCCL_SOCKET_MAGIC", "MARKED"}}}));
  EXPECT_TRUE(SettingOf(record, "MY_KEY").is_secret);
  EXPECT_THAT(std::string(CompactJson(RecordAsJson(record)).view()), Not(HasSubstr("MARKED")));
}

TEST(InitRecord, AfterAFailureHasItsCauseAndTheEnvironmentsValues) {
  const Error sealed{ErrorKind::kUnavailable, "Vault is sealed"};
  const Record record = RecordOf(sealed, {{"NCCL_ALGO", "Tree"}});
  EXPECT_EQ(record.outcome, kFellBack);
  EXPECT_EQ(record.error, "could not read secret/0: Vault is sealed");
  EXPECT_EQ(SettingOf(record, "NCCL_ALGO").value, "Tree");
  EXPECT_EQ(RecordOf(sealed, {{kRequiredName, "1"}}).outcome, kFailed);
}

TEST(InitRecord, SurvivesItsTextWithItsLauncher) {
  const Record record = RecordOf(
      SnapshotOf({{{"NCCL_ALGO", "Ring"}}}),
      {{kNoteName, FormatNote(Note())}, {kNodeNoteName, FormatNote(NodeNote{.id = "1234"})}});
  const Record copy = RecordFromJson(RecordAsJson(record)).value();
  EXPECT_EQ(copy.launcher, "1234");
  EXPECT_EQ(copy.settings, record.settings);
}

}  // namespace
}  // namespace env_vault
