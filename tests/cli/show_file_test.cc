#include <random>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class ShowFile : public CliTest {
 protected:
  std::string OneOf(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  // No two of its sections tie.
  std::string MakeFile() {
    const std::map<std::string, std::vector<std::string>> lines = {
        {"NCCL_IB_TC", {"1", "0x10"}}, {"NCCL_IB_HCA", {"mlx5", "=mlx5_0,mlx5_1"}},
        {"UCX_TLS", {"rc", "''"}},     {"MY_KEY", {"'a \"b\" <&> é'", "'two\nlines'"}},
        {"NCCL_DEBUG", {"WARN"}},      {"NCCL_ENV_LOCKED", {"NCCL_IB_*", "UCX_TLS"}}};
    std::string text = "NCCL_IB_SL=1\nVAULT_TOKEN=stays-out\n";
    for (const char* section :
         {"all", "host:gpu0[1-4]", "host:gpu02", "gpu:*H100*", "tag:a@nccl:2.30+"}) {
      text.append("[").append(section).append("]\n");
      for (const auto& [name, values] : lines) {
        if (random_() % 3 == 0) text.append(name).append("=").append(OneOf(values)).append("\n");
      }
    }
    return text;
  }

  Env MakeNode() {
    std::string facts = OneOf({"host:gpu01", "host:gpu02", "host:other"});
    facts += OneOf({",gpu:NVIDIA H100 PCIe", ",gpu:NVIDIA H200"});
    facts += OneOf({",nccl:2.29.3", ",nccl:2.32.3", ",tag:a,nccl:2.32.3"});
    const std::string own = OneOf({"NCCL_IB_TC", "NCCL_IB_TIMEOUT", "UCX_TLS"});
    return {{"NCCL_ENV_VAULT_FACTS", facts},
            {own, "7"},
            {"NCCL_ENV_VAULT_OVERRIDE", OneOf({"", "UCX_*"})}};
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(ShowFile, GivesWhatShowGivesOnceTheFileIsApplied) {
  const std::string show = R"("$0" show --all --reveal --json $OPTION |
    sed -E 's|secret/nccl@[0-9]+|LAYER|; s|[^"]*/site.conf|LAYER|' | jq -e '.entries |= sort_by(.name) | del(.layers)')";
  for (int round = 0; round < 10; ++round) {
    const std::string file = folder.Write("site.conf", MakeFile());
    ASSERT_THAT(Command({"apply", "--yes", "--prune", file}), Prints(HasSubstr("wrote")));
    EXPECT_THAT(Command({"diff", "--exit-code", file}), Prints(""));
    for (int count = 0; count < 3; ++count) {
      const Env node = MakeNode();
      const Finished live = Shell(show, node);
      ASSERT_THAT(live, Prints(HasSubstr(R"("source": "LAYER")")));
      EXPECT_THAT(Shell(show, With(node, {{"OPTION", "--file " + file}})), Prints(live.out))
          << ReadWholeFile(file);
    }
  }
}

TEST_F(ShowFile, NeedsNoVaultAndIgnoresAJobAroundIt) {
  const Env other = {{"VAULT_ADDR", ""},
                     {"VAULT_SKIP_VERIFY", "maybe"},
                     {"NCCL_ENV_VAULT_PATH", "a/b@1,a/c"},
                     {"NCCL_ENV_VAULT_MIRROR", folder.Path("none")}};
  EXPECT_THAT(Command({"show", "--reveal", "--file", "-"}, other, "NCCL_ALGO=Tree"),
              Prints("NAME       SOURCE  SHADOWS  VALUE\nNCCL_ALGO  stdin   -        Tree\n"));
  EXPECT_THAT(vault.requests(), IsEmpty());
  EXPECT_THAT(
      Command({"exec", "--plugin", "--", kCommand, "show", "--file", "-"}, {}, "NCCL_ALGO=Tree"),
      Prints(HasSubstr("stdin   -  ")));
  EXPECT_THAT(Command({"show", "--file", "-"}, {}, "[host:*]\nA=1\n[host:?*]\nA=2"),
              FailsSaying("could not read stdin: entries"));
}

}  // namespace
}  // namespace test_support
