#include "table/table.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

Result<Arena> BuildFrom(const Payload& payload) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : payload.entries()) entries.push_back(&entry);
  return Table::Build(entries);
}

TEST(Table, FindsExactlyTheNamesThatItHolds) {
  Payload payload;
  ASSERT_THAT(payload.Add("NCCL_ALGO", "Ring"), Succeeds());
  ASSERT_THAT(payload.Add("NCCL_EMPTY", ""), Succeeds());
  ASSERT_THAT(payload.Add("", "nameless"), Succeeds());
  const Result<Arena> arena = BuildFrom(payload);
  const Table* table = Table::In(*arena);
  EXPECT_STREQ(table->Find("NCCL_ALGO").value, "Ring");
  EXPECT_STREQ(table->Find("NCCL_EMPTY").value, "");
  EXPECT_STREQ(table->Find("").value, "nameless");
  for (const char* name : {"nccl_algo", "NCCL_ALG", "NCCL_ALGO_", "Ring"}) {
    EXPECT_EQ(table->Find(name).value, nullptr) << name;
  }
}

TEST(Table, MayBeEmpty) {
  const Result<Arena> arena = BuildFrom({});
  EXPECT_EQ(Table::In(*arena)->Find("NCCL_ALGO").value, nullptr);
}

TEST(Table, ReadsAsZerosOnceItsArenaIsGone) {
  Payload payload;
  ASSERT_THAT(payload.Add("NCCL_ALGO", "Ring"), Succeeds());
  const Table* table = nullptr;
  const char* value = nullptr;
  {
    const Result<Arena> arena = BuildFrom(payload);
    table = Table::In(*arena);
    value = table->Find("NCCL_ALGO").value;
  }
  EXPECT_EQ(std::string(value, 5), std::string(5, '\0'));
  EXPECT_EQ(table->Find("NCCL_ALGO").value, nullptr);
}

}  // namespace
}  // namespace env_vault
