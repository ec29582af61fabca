// What becomes of the folder that a launched job's records go to.

#include "cli/hand_over_fixture.h"

namespace test_support {
namespace {

class RecordFolder : public HandOverTest {
 protected:
  Finished Run(const Env& changes = {}) const {
    return Script("launch bash -c 'plugin init'",
                  With({{"XDG_STATE_HOME", folder.Path("state")}}, changes));
  }

  std::string WriteOld(const std::string& name, const std::string& text, int days) const {
    std::string path = folder.Write("state/nccl-vault/" + name, text);
    MakeOld(path, days);
    return path;
  }

  const Env to_stderr = {{"NCCL_ENV_VAULT_REPORT", "stderr"}};
  const std::string running = RunSteps({"init"}, to_stderr).err;
  const std::string ended = RunSteps({"init", "finalize"}, to_stderr).err;
};

TEST_F(RecordFolder, LosesOnlyOldRecordsOfJobsThatHaveEnded) {
  const std::string gone[] = {WriteOld("a.n.0.jsonl", ended, 93),
                              WriteOld("b.n.0.jsonl", running, 403)};
  const std::string kept[] = {
      WriteOld("c.n.0.jsonl", ended, 89), WriteOld("d.n.0.jsonl", running, 93),
      WriteOld("losses.jsonl", ended, 93), WriteOld("e.n.0.jsonl", "{\"loss\":1}\n", 93)};
  WriteOld(".swept", "", 2);
  ASSERT_EQ(Run({{"NCCL_ENV_VAULT_REPORT", folder.Path("state/nccl-vault")}}).status, 0);
  for (const std::string& path : gone) EXPECT_TRUE(fs::exists(path)) << path;
  ASSERT_EQ(Run().status, 0);
  for (const std::string& path : gone) EXPECT_FALSE(fs::exists(path)) << path;
  for (const std::string& path : kept) EXPECT_TRUE(fs::exists(path)) << path;
}

TEST_F(RecordFolder, LosesNothingToAClockThatIsAYearAhead) {
  // To such a clock, all files are a year older.
  const std::string record = WriteOld("a.n.0.jsonl", ended, 366);
  WriteOld(".swept", "", 365);
  ASSERT_EQ(Run().status, 0);
  EXPECT_TRUE(fs::exists(record));
}

TEST_F(RecordFolder, FailsInSilenceOnlyIfItIsTheDefaultOne) {
  const std::string file = folder.Write("file", "");
  EXPECT_EQ(Run({{"XDG_STATE_HOME", file}}).err, "");
  EXPECT_THAT(Run({{"NCCL_ENV_VAULT_REPORT", file}}).err, HasSubstr("cannot write its record"));
}

}  // namespace
}  // namespace test_support
