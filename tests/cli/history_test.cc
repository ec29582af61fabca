#include "cli/cli_fixture.h"

namespace test_support {
namespace {

using HistoryTest = CliTest;

TEST_F(HistoryTest, ListsWhatEachVersionChanged) {
  vault.SetMaxVersions("secret/nccl", 4);
  for (const char* algorithm : {"Ring", "Tree", "PAT", "NVLS"})
    vault.Put("secret/nccl", {{"KEY", "marked"}, {"NCCL_ALGO", algorithm}});
  vault.Destroy("secret/nccl", 5);
  const Env reader = {{"VAULT_TOKEN", vault.CreateToken({.readable = {"secret/data/nccl"}})},
                      {"NCCL_ENV_VAULT_PINNED", "secret/nccl@2"}};
  EXPECT_THAT(Shell(R"("$0" history | sed -E 's/[0-9-]{10}T[0-9:.]+Z/TIME/')", reader),
              Prints("secret/nccl@5 (destroyed)  TIME\n\n"
                     "secret/nccl@4  TIME\n--- secret/nccl@3\n+++ "
                     "secret/nccl@4\n-NCCL_ALGO=Tree\n+NCCL_ALGO=PAT\n\n"
                     "secret/nccl@3  TIME\n--- secret/nccl@2\n+++ "
                     "secret/nccl@3\n-NCCL_ALGO=Ring\n+NCCL_ALGO=Tree\n\n"
                     "secret/nccl@2  TIME\n--- secret/nccl@1 (missing)\n+++ "
                     "secret/nccl@2\n+KEY=********\n+NCCL_ALGO=Ring\n"));
  EXPECT_THAT(Command({"history", "--reveal"}), Prints(HasSubstr("+KEY=marked\n")));
  vault.ClearRequests();
  EXPECT_THAT(
      Shell(R"("$0" history -n 2 --json | jq -cj '.versions[] | del(.time)')"),
      Prints(
          R"({"version":5,"by":null,"state":"destroyed","changes":[]})"
          R"({"version":4,"by":null,"state":"live","changes":[{"name":"NCCL_ALGO","change":"changed","old":"Tree","new":"PAT"}]})"));
  EXPECT_THAT(vault.requests(), SizeIs(4));
  EXPECT_THAT(Command({"history", "secret/none"}), FailsSaying("there is no secret"));
}

}  // namespace
}  // namespace test_support
