#include "base/json.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Json, KeepsOrderRepeatsAndNumbersAsWritten) {
  const Result<Json> json = ParseJson(
      R"( {"a":"\u0026\n\ud83d\ude00", "n":9007199254740993, "a":true, "o":{ "x":[1] }} )");
  ASSERT_THAT(json, Succeeds());
  EXPECT_THAT(json->children, SizeIs(4));
  EXPECT_EQ((*json)["a"].AsString(), "&\n\U0001f600");
  EXPECT_EQ((*json)["n"].AsCount(), 9007199254740993);
  EXPECT_EQ((*json)["o"].source_bytes, std::string(R"({ "x":[1] })").size());
  EXPECT_EQ((*json)["o"]["x"][""]["none"].type, Json::Type::kNull);
}

TEST(Json, RefusesAnythingButOneWholeValue) {
  for (const std::string& text :
       std::vector<std::string>{"", "{", "{} x", "{}{}", std::string("{}\0x", 4), "{\"a\":1,}",
                                "\"\\ud83d\"", "\"\n\""}) {
    EXPECT_THAT(ParseJson(text), FailsWith(ErrorKind::kBadReply, "not valid JSON")) << text;
  }
}

TEST(Json, BoundsDepthAndSize) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_THAT(ParseJson(nested(kMaxJsonDepth)), Succeeds());
  EXPECT_THAT(ParseJson(nested(kMaxJsonDepth + 1)), FailsWith(ErrorKind::kBadReply, "nested"));
  EXPECT_THAT(ParseJson(nested(500000)), FailsWith(ErrorKind::kBadReply, "nested"));
  std::string zeros = "[0";
  for (size_t i = 1; i < kMaxJsonValues; ++i) zeros += ",0";
  EXPECT_THAT(ParseJson(zeros + "]"), FailsWith(ErrorKind::kBadReply, "more than 65536"));
}

TEST(Json, SurvivesTheExponentThatCrashesRapidJson) {
  EXPECT_THAT(ParseJson("[0.00000000000000000000000000000001e-2147483639]"), Succeeds());
}

TEST(Json, WritesWhatItRead) {
  const std::string text = R"({"":"","a":["\"\n\u0001é",1.50,true,null,[],{}],"a":-1})";
  EXPECT_EQ(CompactJson(*ParseJson(text)).view(), text);
  EXPECT_EQ(
      IndentedJson(Json::Object({{"a", Json::Number(7)}, {"b", Json::Boolean(false)}})).view(),
      "{\n  \"a\": 7,\n  \"b\": false\n}\n");
}

}  // namespace
}  // namespace env_vault
