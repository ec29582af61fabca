#include "cli/cli_fixture.h"

namespace test_support {
namespace {

using LoginCommandTest = CliTest;

TEST_F(LoginCommandTest, PrintsATokenThatStaysValid) {
  vault.AddRole(
      {.method = "approle", .name = "job", .credential = "id", .readable = {"secret/data/nccl"}});
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", "job"},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "id\n")}};
  EXPECT_THAT(Shell(R"("$0" login >/dev/full)", login), FailsSaying("cannot write to stdout"));
  EXPECT_EQ(vault.LiveLoginTokens(), 0);
  EXPECT_THAT(Shell(R"(VAULT_TOKEN=$("$0" login) NCCL_ENV_VAULT_AUTH= "$0" pin)", login),
              Prints("secret/nccl@1\n"));
  EXPECT_EQ(vault.LiveLoginTokens(), 1);
  EXPECT_THAT(Command({"login"}, With(login, {{"NCCL_ENV_VAULT_ROLE", "other"}})),
              FailsSaying("could not log in: Vault refused"));
}

TEST_F(LoginCommandTest, PrintsATokenThatItOnlyFound) {
  EXPECT_THAT(
      Command({"login"}, {{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Write("token", "hvs.a\r\n")}}),
      Prints("hvs.a\n"));
  EXPECT_THAT(Command({"login"}, {{"VAULT_TOKEN", ""}}), FailsSaying("there is no token"));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

}  // namespace
}  // namespace test_support
