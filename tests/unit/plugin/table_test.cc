#include "plugin/table.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

Result<Arena> BuildFrom(const std::vector<Entry>& entries) {
  std::vector<Answer> answers(entries.size());
  for (size_t i = 0; i < entries.size(); ++i)
    answers[i] = {.name = entries[i].name,
                  .entry = &entries[i],
                  .value = entries[i].value.view(),
                  .follows_program = i % 3 == 0,
                  .when_unset = entries[i].value.view()};
  return Table::Build({answers});
}
TEST(Table, FindsExactlyTheNamesThatItHolds) {
  Payload payload;
  ASSERT_THAT(payload.Add("NCCL_ALGO", "Ring"), Succeeds());
  ASSERT_THAT(payload.Add("NCCL_EMPTY", ""), Succeeds());
  ASSERT_THAT(payload.Add("", "nameless"), Succeeds());
  const Result<Arena> arena = BuildFrom(payload.entries());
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
    const Result<Arena> arena = BuildFrom(payload.entries());
    table = Table::In(*arena);
    value = table->Find("NCCL_ALGO").value;
  }
  EXPECT_EQ(std::string(value, 5), std::string(5, '\0'));
  EXPECT_EQ(table->Find("NCCL_ALGO").value, nullptr);
}

TEST_F(SeededTest, TheTableAgreesWithStdMap) {
  // Few letters and a shared prefix make names that collide and nearly match.
  const auto random_name = [this] {
    std::string name = std::string("NCCL_IB_RESILIENCY_PORT_RECOVERY_").substr(0, Below(34));
    for (size_t length = Below(5); length > 0; --length) name += "AB_"[Below(3)];
    return name;
  };
  for (int round = 0; round < 100; ++round) {
    Env model;
    for (size_t count = Below(OneIn(5) ? 2048 : 40); count > 0; --count) {
      model[random_name()] =
          std::string(Below(OneIn(20) ? 4096 : 9), static_cast<char>('a' + Below(26)));
    }
    std::vector<Entry> entries;
    for (const auto& [name, value] : model) entries.push_back({name, WipedText(value)});
    const Result<Arena> arena = BuildFrom(entries);
    const Table& table = *Table::In(*arena);

    for (size_t position = 0; position < entries.size(); ++position) {
      const Table::Found found = table.Find(entries[position].name);
      ASSERT_STREQ(found.value, entries[position].value.c_str());
      ASSERT_EQ(found.position, position);
      ASSERT_EQ(found.follows_program, position % 3 == 0);
    }
    for (int probe = 0; probe < 200; ++probe) {
      const std::string name = random_name();
      ASSERT_STREQ(table.Find(name).value, model.contains(name) ? model[name].c_str() : nullptr);
    }
  }
}

}  // namespace
}  // namespace env_vault
