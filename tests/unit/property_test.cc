// Seeded comparisons with plain models.

#include <iconv.h>

#include <random>

#include "base/unicode.h"
#include "support/fakes.h"
#include "table/table.h"
#include "vault/kv_reply.h"

namespace env_vault {
namespace {

class PropertyTest : public testing::Test {
 protected:
  size_t Below(size_t limit) { return random_() % limit; }
  bool OneIn(size_t count) { return Below(count) == 0; }

  // Few letters and a shared prefix, so that names collide and nearly match.
  std::string Name() {
    std::string name = std::string("NCCL_IB_RESILIENCY_PORT_RECOVERY_").substr(0, Below(34));
    for (size_t length = Below(5); length > 0; --length) name += "AB_"[Below(3)];
    return name;
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(PropertyTest, TheTableAgreesWithStdMap) {
  for (int round = 0; round < 100; ++round) {
    Env model;
    for (size_t count = Below(OneIn(5) ? 2048 : 40); count > 0; --count) {
      model[Name()] = std::string(Below(OneIn(20) ? 4096 : 9), static_cast<char>('a' + Below(26)));
    }
    std::vector<Entry> entries;
    for (const auto& [name, value] : model) entries.push_back({name, Secret(value)});
    std::vector<const Entry*> pointers(entries.size());
    for (size_t i = 0; i < entries.size(); ++i) pointers[i] = &entries[i];
    const Result<Arena> arena = Table::Build(pointers);
    const Table& table = *Table::In(*arena);

    Env listed;
    for (const Table::Item& item : table.Items()) {
      listed.emplace(item.name, item.value);
      ASSERT_EQ(table.Find(item.name).position, item.position);
    }
    ASSERT_EQ(listed, model);
    for (int probe = 0; probe < 200; ++probe) {
      const std::string name = Name();
      ASSERT_STREQ(table.Find(name).value, model.contains(name) ? model[name].c_str() : nullptr);
    }
  }
}

TEST_F(PropertyTest, ThePayloadRulesAgreeWithAModel) {
  struct Piece {
    std::string written;
    std::string meant;
    bool allowed = true;
  };
  const std::vector<Piece> pieces = {{"a", "a"},
                                     {"\\u0026", "&"},
                                     {"\\\"", "\""},
                                     {"\\n", "\n"},
                                     {"\u00e9", "\u00e9"},
                                     {"\\ud83d\\ude00", "\U0001f600"},
                                     {"\\u0000", "", false},
                                     {"\xff", "", false},
                                     {"\\udc00", "", false}};
  // Mostly short, sometimes within a few bytes of `limit`.
  const auto text = [&](size_t rarely, size_t limit) {
    const std::string padding(OneIn(rarely) ? limit - Below(6) : 0, 'p');
    Piece whole = {padding, padding};
    for (size_t count = Below(3); count > 0; --count) {
      const Piece& piece = pieces[Below(OneIn(rarely) ? 9 : 6)];
      whole = {whole.written + piece.written, whole.meant + piece.meant,
               whole.allowed && piece.allowed};
    }
    whole.allowed = whole.allowed && whole.meant.size() <= limit;
    return whole;
  };

  int accepted = 0;
  for (int round = 0; round < 600; ++round) {
    const size_t count = OneIn(6) ? 254 + Below(5) : Below(8);
    const size_t rarely = 4 * count + 1;
    bool allowed = count <= 256;
    Env model;
    std::string json;
    for (size_t i = 0; i < count; ++i) {
      const Piece name = text(rarely, 255);
      const Piece value = text(rarely, 4095);
      const bool is_string = !OneIn(2 * rarely);
      const char* const other[] = {"1", "true", "null", "[]", "{}"};
      json.append(i == 0 ? "\"" : ",\"").append(name.written).append("\":");
      json += is_string ? "\"" + value.written + "\"" : other[Below(5)];
      allowed = allowed && name.allowed && value.allowed && is_string;
      model.emplace(name.meant, value.meant);
    }
    const Result<Payload> payload = ReadPayload(*ParseJson("{" + json + "}"));
    ASSERT_EQ(payload.ok(), allowed) << "round " << round;
    if (!allowed) continue;
    ++accepted;
    Env read;
    for (const Entry& entry : payload->entries()) read[entry.name] = entry.value.view();
    ASSERT_EQ(read, model) << "round " << round;
  }
  EXPECT_THAT(accepted, AllOf(testing::Gt(150), testing::Lt(500)));
}

TEST_F(PropertyTest, Utf8ValidationAgreesWithIconv) {
  iconv_t to_utf16 = iconv_open("UTF-16LE", "UTF-8");
  ASSERT_NE(reinterpret_cast<intptr_t>(to_utf16), -1);
  const std::string edges =
      "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xee\xef\xf0\xf4\xf5\xff";
  for (int round = 0; round < 100000; ++round) {
    std::string text;
    for (size_t length = 1 + Below(4); length > 0; --length) text += edges[Below(edges.size())];
    char converted[16];
    char* in = text.data();
    char* out = converted;
    size_t in_left = text.size();
    size_t out_left = sizeof(converted);
    ASSERT_EQ(IsValidUtf8(text), iconv(to_utf16, &in, &in_left, &out, &out_left) == 0)
        << testing::PrintToString(text);
  }
  iconv_close(to_utf16);
}

}  // namespace
}  // namespace env_vault
