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

TEST_F(LintTest, TheSamplesOfWhatAFileDoesNotMeanGiveTheirResults) {
  const Env codes = {
      {"conflict.conf", "3 conflict, 5 conflict, "},
      {"misspelt.conf", "2 unknown-name, 3 unknown-name, 4 bad-value, 5 bad-value, "},
      {"no-node.conf", "3 bad-condition, 5 bad-condition, 7 bad-condition, 9 bad-condition, "},
      {"profile.sh", "3 not-a-setting, 4 not-a-setting, "},
      {"sound.conf", ""},
      {"ties.conf", "5 bad-condition, 9 bad-condition, "},
      {"wrapped-key.conf", "3 not-a-setting, "}};
  for (const auto& [name, expected] : codes) {
    EXPECT_EQ(Codes(Sample(name)), expected);
    EXPECT_EQ(Command({"apply", "--yes", "--prune", Sample(name)}).status,
              expected.empty() ? 0 : 1);
  }
  EXPECT_THAT(
      Command({"import", Sample("job.sbatch")}),
      FailsSaying(": the file is a job script; copy its settings into a file of their own\n"));
  EXPECT_THAT(Command({"import", Sample("profile.sh")}),
              Prints("{\n  \"NCCL_IB_TIMEOUT\": \"22\"\n}\n"));
  EXPECT_THAT(Command({"import", Sample("misspelt.conf")}), FailsSaying("a template"));
  for (const char* command : {"lint", "import", "diff", "apply", "show --file"}) {
    EXPECT_THAT(
        Shell(R"("$0" $COMMAND "$FILE" 2>&1)",
              {{"COMMAND", command}, {"FILE", Sample("wrapped-key.conf")}})
            .out,
        AllOf(HasSubstr("base64 has wrapped"), Not(HasSubstr("NCBj")), Not(HasSubstr("bWFk"))));
  }
}

TEST_F(LintTest, AVariableOfOneRunIsNoSetting) {
  for (const std::string line :
       {"ROCR_VISIBLE_DEVICES=0", "MASTER_ADDR=a", "CUDA_VERSION=13", "NCCL_VERSION=2"})
    EXPECT_EQ(Codes(folder.Write("file", line)), "1 not-a-setting, ") << line;
  EXPECT_EQ(Codes(folder.Write("file", R"(API_VERSION=1
    HSA_OVERRIDE_GFX_VERSION=9.4.2
    I_MPI_HYDRA_IFACE=ib0
    SLURM_MPI_TYPE=pmix
    NCCL_COMM_ID=gpu1:2000
    [host:gpu1]
    CUDA_VISIBLE_DEVICES=0,1)")),
            "");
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
