#include "secret/payload.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST_F(SeededTest, ThePayloadRulesAgreeWithAModel) {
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

}  // namespace
}  // namespace env_vault
