#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

// The limits are written out, so that a change to one in src/ fails a test.
class PayloadTest : public MockTest {
 protected:
  Result<Snapshot> LoadJson(const std::string& json) {
    vault.PutRaw("secret/nccl", json);
    return LoadWith();
  }
  Result<Snapshot> LoadEntry(const std::string& name, const std::string& json_value) {
    return LoadJson(R"({"GOOD":"1",")" + name + "\":" + json_value + "}");
  }
  static std::string Repeat(const std::string& text, int count) {
    std::string out;
    while (count-- > 0) out += text;
    return out;
  }
};

auto IsRejected(const std::string& cause) { return FailsWith(ErrorKind::kPayload, cause); }

TEST_F(PayloadTest, TheFirstOfARepeatedNameWins) {
  EXPECT_THAT(LoadJson(R"({"A":"first","a":"","A":"second"})"),
              Loads(Env{{"A", "first"}, {"a", ""}}));
  EXPECT_THAT(LoadJson(R"({"A":"first","A":2})"), IsRejected("number"));
}

TEST_F(PayloadTest, EscapesAreDecoded) {
  EXPECT_THAT(LoadJson(R"({"A":"a\u0026b\n\"\\\u00e9"})"), Loads(Env{{"A", "a&b\n\"\\\u00e9"}}));
}

TEST_F(PayloadTest, NamesEndAt255BytesAfterDecoding) {
  EXPECT_THAT(LoadEntry(Repeat("\\u004e", 255), "\"\""), Succeeds());
  EXPECT_THAT(LoadEntry(Repeat("\u00e9", 128), "\"\""), IsRejected("is 256 bytes long"));
}

TEST_F(PayloadTest, ValuesEndAt4095BytesAfterDecoding) {
  EXPECT_THAT(LoadEntry("A", "\"" + Repeat("\\u0026", 4095) + "\""), Succeeds());
  EXPECT_THAT(LoadEntry("A", "\"" + Repeat("v", 4096) + "\""),
              IsRejected("value of entry \"A\" is 4096 bytes long"));
}

TEST_F(PayloadTest, EntriesEndAt256WithRepeatsCounted) {
  EXPECT_THAT(LoadJson("{" + Repeat(R"("A":"1",)", 255) + R"("B":"2"})"), Succeeds());
  EXPECT_THAT(LoadJson("{" + Repeat(R"("A":"1",)", 256) + R"("B":"2"})"),
              IsRejected("256 entries"));
}

TEST_F(PayloadTest, ThePayloadEndsAtOneMebibyteAsSent) {
  EXPECT_THAT(LoadJson("{" + std::string(1048574, ' ') + "}"), Succeeds());
  EXPECT_THAT(LoadJson("{" + std::string(1048575, ' ') + "}"), IsRejected("1048577 bytes"));
}

TEST_F(PayloadTest, TheReplyMayAdd256Kibibytes) {
  std::string reply = R"({"data":{"A":"1"}})";
  reply.resize(1048576 + 262144, ' ');
  const Env env = {{"NCCL_ENV_VAULT_KV_VERSION", "1"}};
  vault.AddFault({.body = reply});
  EXPECT_THAT(LoadWith(env), Succeeds());
  vault.AddFault({.body = reply + " "});
  EXPECT_THAT(LoadWith(env), FailsWith(ErrorKind::kBadReply, "larger than"));
}

TEST_F(PayloadTest, OnlyStringsAreValues) {
  const std::map<std::string, std::string> cases = {{"4", "a number, not a string; quote it"},
                                                    {"true", "a boolean, not a string; quote it"},
                                                    {"null", "null"},
                                                    {R"(["1"])", "an array"},
                                                    {R"({"a":"1"})", "an object"}};
  for (const auto& [value, cause] : cases) {
    EXPECT_THAT(LoadEntry("NCCL_X", value), IsRejected("entry \"NCCL_X\" is " + cause));
  }
  EXPECT_THAT(LoadEntry("A", Repeat("[", 100000) + Repeat("]", 100000)),
              FailsWith(ErrorKind::kBadReply, "nested"));
}

TEST_F(PayloadTest, NulAndBrokenUtf8AreRejected) {
  EXPECT_THAT(LoadEntry("A", R"("a\u0000b")"), IsRejected("value of entry \"A\" holds a NUL"));
  EXPECT_THAT(LoadEntry("A\\u0000\\n", "\"\""), IsRejected("\"A\\x00\\n\" holds a NUL"));
  EXPECT_THAT(LoadEntry("A", "\"a\xff\""), IsRejected("UTF-8"));
  EXPECT_THAT(LoadEntry("A", R"("\udc00")"), IsRejected("UTF-8"));
  EXPECT_THAT(LoadEntry("\xc3", "\"\""), IsRejected("UTF-8"));
}

}  // namespace
}  // namespace env_vault
