#include "support/fakes.h"
#include "tools/edit/import/settings_file.h"

namespace env_vault {
namespace {

TEST(Section, GivesItsConditionToTheLinesBelow) {
  const FileResult<Payload> payload = ImportSettings(
      "[gpu:*H100*]\r\nA=1\r\n  [ Tag: roce @ nccl:2.30+ ] # see "
      "[1]\nA=2\n[host:gpu0[0-3]]\nA=3\n[ALL]\nA=4\n",
      "");
  ASSERT_TRUE(payload.ok()) << payload.error().problem;
  EXPECT_EQ(CompactJson(ToJson(*payload)).view(),
            R"({"A@gpu:*H100*":"1","A@tag:roce@nccl:2.30+":"2","A@host:gpu0[0-3]":"3","A":"4"})");
}

TEST(Section, OneThatIsNoConditionIsRejected) {
  for (const std::string line :
       {"[]", "[", "[gpu]", "[gpu:]", "[rack:1]", "[gpu:a", "[gpu:a] B=1", "[tag:a,tag:b]",
        "[host:a,b]", "[gpu:\"a\"]", "[tag:a] [tag:b]", "[ -f x ]"}) {
    EXPECT_EQ(ImportSettings("A=1\n" + line + "\nB=1\n", "").error().line, 2U) << line;
  }
  EXPECT_THAT(ImportSettings("[tag:a]\nA=1\n[all]\n[tag:a]\nA=2\n", "").error().problem,
              HasSubstr("lines 2 and 5 give A@tag:a different"));
}

}  // namespace
}  // namespace env_vault
