#include "secret/condition.h"

#include "secret/resolve.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Condition, AnyOtherNameWithAnAtSignIsPlain) {
  for (const char* name : {"ops@example.org", "A@", "@host:a", "A@host", "A@host:", "A@HOST:a",
                           "A@rack:1", "A@@host:a", "A@host:a@b", "A@b@host:a"}) {
    EXPECT_EQ(SplitEntryName(name).plain, name);
    EXPECT_THAT(SplitEntryName(name).conditions, testing::IsEmpty());
  }
  EXPECT_EQ(SplitEntryName("A@host:a@gpu:b c").plain, "A");
}

TEST(Condition, VersionsCompareAsNumbers) {
  const Facts facts = {{Fact::kNccl, {"2.30.4"}}};
  for (const char* pattern :
       {"2", "2.30", "2.30.*", "2.30.4", "2.30+", "2.30.4+", "2.9+", "2.3?.*", "*"}) {
    EXPECT_TRUE(Holds({Fact::kNccl, pattern}, facts)) << pattern;
    EXPECT_FALSE(Holds({Fact::kRccl, pattern}, facts)) << pattern;
  }
  for (const char* pattern : {"2.3", "2.30.40", "2.30.5+", "2.100+", "3+", "2..30", "+", "2.30.4.0",
                              "99999999999999999999+"}) {
    EXPECT_FALSE(Holds({Fact::kNccl, pattern}, facts)) << pattern;
  }
}

// A matcher that backtracks freely would not finish.
TEST(Condition, AHundredStarsAreHarmless) {
  for (const char* piece : {"*", "*a", "*?"}) {
    std::string pattern;
    for (int count = 0; count < 100; ++count) pattern += piece;
    EXPECT_FALSE(Holds({Fact::kGpu, pattern + "b"}, {{Fact::kGpu, {std::string(300, 'a')}}}));
  }
}

TEST(Condition, TwoTagsSettleATieBetweenThem) {
  const Env tags = {{"NCCL_ENV_VAULT_FACTS", "tag:a, tag:b"}};
  Env entries = {{"A@tag:a", "1"}, {"A@tag:b", "2"}};
  EXPECT_THAT(Resolved(SnapshotOf({entries}), tags).result,
              FailsWith(ErrorKind::kPayload, R"("A@tag:a" and "A@tag:b" of secret/0@1)"));
  entries["A@tag:b@tag:a"] = "3";
  EXPECT_EQ(Resolved(SnapshotOf({entries}), tags)->answers.at(0).value, "3");
}

TEST(Condition, OnlyANameThatAVersionCouldChangeWaitsForOne) {
  const Snapshot snapshot = SnapshotOf({{{"FIRST", "1"}},
                                        {{"FIRST@nccl:2", "2"},
                                         {"ONLY@rccl:2", "1"},
                                         {"HOST@host:a", "1"},
                                         {"HOST@nccl:2", "2"},
                                         {"ELSEWHERE@nccl:2@host:b", "1"},
                                         {"OWN@nccl:2", "1"},
                                         {"NCCL_ENV_LOCKED@nccl:2", "LOCKED"}}});
  Env env = {{"NCCL_ENV_VAULT_FACTS", "host:a"}, {"NCCL_ENV_VAULT_OVERRIDE", "OWN"}, {"OWN", "1"}};
  EXPECT_THAT(Resolved(snapshot, env)->need_version, ElementsAre("LOCKED", "ONLY"));
  env["NCCL_ENV_VAULT_FACTS"] = "nccl:2.29.3";
  EXPECT_THAT(Resolved(snapshot, env)->need_version, IsEmpty());
}

}  // namespace
}  // namespace env_vault
