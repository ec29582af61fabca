#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class LintTest : public CliTest {
 protected:
  // Gives "LINE CODE" for each finding.
  std::string Codes(const std::string& file) const {
    return Shell(R"sh("$0" lint --json "$FILE" | jq -j '.findings[] | "\(.line) \(.code), "')sh",
                 {{"FILE", file}})
        .out;
  }

  static std::string Sample(const std::string& name) {
    return SOURCE_DIR "/tests/cli/samples/" + name;
  }
};

TEST_F(LintTest, TheSamplesGiveTheirFindings) {
  EXPECT_EQ(Codes(Sample("ignored.conf")),
            "2 bad-value, 3 bad-value, 4 out-of-range, 5 misread-integer, 6 unknown-name, 7 "
            "unknown-name, ");
  EXPECT_EQ(Codes(Sample("rejected.conf")), "2 bad-value, 3 bad-value, ");
  EXPECT_EQ(Codes(Sample("no-suggestion.conf")), "2 unknown-name, 3 unknown-name, ");
  EXPECT_THAT(Command({"lint", Sample("no-suggestion.conf")}).out, Not(HasSubstr("nearest")));
  EXPECT_THAT(Command({"lint", Sample("net-plugin.conf")}), Prints(""));
  EXPECT_THAT(vault.requests(), IsEmpty());

  ASSERT_EQ(Command({"apply", "--yes", Sample("net-plugin.conf"), "--prune"}).status, 0);
  const std::string unasked =
      R"("$0" check --json | jq -j '.findings[] | select(.code == "never-asked").name + " "')";
  EXPECT_EQ(Shell(unasked).out, "");
}

TEST_F(LintTest, SoundFilesGiveNone) {
  EXPECT_THAT(
      Shell(
          R"(cd "$SOURCE" && "$0" lint --json tests/cli/profiles/* deploy/vault/*.conf deploy/vault/*.json)",
          {{"SOURCE", SOURCE_DIR}}),
      Prints("{\n  \"ok\": true,\n  \"findings\": []\n}\n"));
}

TEST_F(LintTest, NamesEachFileAndLine) {
  const std::string conf = folder.Write("a\x1b.conf", "# note\n[host:gpu1]\nNCCL_PROTO=LL\n");
  const std::string json = folder.Write(
      "b.json",
      "{\r\n\"A\": \"NCCL_IB_SL\",\r\n\"NCCL_IB_SL\": 99,\r\n\r\n\"NCCL_NET@gpus:a\": \"IB\"}");
  const Finished run = Command({"lint", conf, folder.Path("none"), "-"}, {}, "A=1\nB=$C\n");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("/a\\x1b.conf:3: NCCL_PROTO@host:gpu1 depends"),
                    HasSubstr("/none: No such file"), HasSubstr("\nstdin:2: needs a shell")));
  EXPECT_EQ(Codes(json), "3 out-of-range, 5 bad-condition, ");
  EXPECT_THAT(Command({"import", json}), FailsSaying("no condition after its @"));
  EXPECT_EQ(Codes(folder.Write("empty", "")), "null bad-file, ");
  EXPECT_THAT(Command({"lint", "--ignore", "splits-ranks:NCCL_PROTO", conf}), Prints(""));
}

TEST_F(CliTest, ASectionLongerThanANameIsRefusedAtOnce) {
  EXPECT_THAT(Command({"import", "-"}, {}, "export B=1\n[tag:" + std::string(255, 't') + "]\n"),
              FailsSaying("leaves no room for a name"));
}

}  // namespace
}  // namespace test_support
