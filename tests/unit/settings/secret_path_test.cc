#include "settings/secret_path.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(SecretPaths, ReadPinsEscapesAndStraySlashes) {
  const std::map<std::string, SecretPath> cases = {
      {"/secret//nccl/", {"secret/nccl", 0}},
      {"/ secret/nccl /", {"secret/nccl", 0}},
      {"secret/nccl@010", {"secret/nccl", 10}},
      {"secret/nccl/@7/", {"secret/nccl", 7}},
      {"secret/a b#?%", {"secret/a b#?%", 0}},
      {"secret/ops@site", {"secret/ops@site", 0}},
      {"secret/ops@1/nccl@2", {"secret/ops@1/nccl", 2}},
      {"secret/a\\,b\\@7\\\\@3", {"secret/a,b@7\\", 3}},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(*ParseSecretPath(text), expected) << text;
    EXPECT_EQ(*ParseSecretPath(FormatSecretPath(expected)), expected) << text;
  }
}

TEST(SecretPaths, TakeThePinsOfOneSecretInOrder) {
  const auto pinned = [](std::string_view paths, std::string_view pins) {
    std::vector<SecretPath> secrets = *ParseSecretPaths(paths);
    ApplyPins(*ParsePins(pins), "", secrets);
    return FormatSecretPaths(secrets);
  };
  EXPECT_EQ(pinned("old/x,s/two@1,s/two", "s/two@1,s/two@2"), "old/x,s/two@1,s/two@2");
  EXPECT_EQ(pinned("old/x,old/y,s/two,s/two@1", "s/two@2,s/two@1"), "old/x,old/y,s/two@2,s/two@1");
  EXPECT_EQ(pinned("s/two@1,s/data/two", "s/two@2"), "s/two@1,s/data/two@2");
}

}  // namespace
}  // namespace env_vault
