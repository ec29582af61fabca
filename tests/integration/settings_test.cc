#include <filesystem>

#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

using SettingsTest = MockTest;

TEST_F(SettingsTest, QuotesAroundAnySettingAreNamedAtOnce) {
  for (const auto& [name, scope, kind, chooses_data] : AllSettings()) {
    for (const std::string quote : {"\"", "'"}) {
      const std::string text =
          std::string(quote).append(BaseEnv()[std::string(name)]).append(quote);
      const Result<Snapshot> snapshot = LoadWith({{std::string(name), text}});
      EXPECT_THAT(
          snapshot.ok() ? testing::PrintToString(progress.warnings) : snapshot.error().message,
          HasSubstr(std::string(name) + " has quotes around its value"));
    }
  }
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(SettingsTest, AQuotedTokenOrFolderIsNotUsed) {
  for (const char* name : {"VAULT_TOKEN", "NCCL_ENV_VAULT_CACHE_DIR"}) {
    EXPECT_THAT(LoadWith({{name, "\"" + folder.Path("quoted") + "\""}}), Not(Succeeds()));
  }
  EXPECT_THAT(vault.requests(), IsEmpty());
  EXPECT_FALSE(std::filesystem::exists("\""));
}

TEST_F(SettingsTest, QuotesAroundAVariableThatIsNotUsedStopNothing) {
  EXPECT_THAT(LoadWith({{"NO_PROXY", "\"a,b\""},
                        {"VAULT_TOKEN", "\"unused\""},
                        {"NCCL_ENV_VAULT_TOKEN_FILE",
                         folder.Write("token", mock_vault::Server::kRootToken)}}),
              Loads(stored));
}

TEST_F(SettingsTest, HeadersGoWithEveryRequest) {
  vault.AddRole({.method = "approle", .name = "role", .credential = "id", .readable = {"*"}});
  ASSERT_THAT(
      LoadWith({{"VAULT_HEADERS", R"({"Access-Id":"old","Access-Id":" a: b ","Host":"other"})"},
                {"NCCL_ENV_VAULT_AUTH", "approle"},
                {"NCCL_ENV_VAULT_ROLE", "role"},
                {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "id")}}),
      Loads(stored));
  ASSERT_THAT(vault.requests(), SizeIs(3));
  for (const mock_vault::Request& request : vault.requests()) {
    EXPECT_EQ(request.headers.at("access-id"), "a: b");
    EXPECT_EQ("https://" + request.headers.at("host"), vault.address());
  }
}

TEST_F(SettingsTest, HeadersThatCannotBeUnderstoodAreAWarningAndNoneIsSent) {
  for (const std::string rest : {"", R"(,"B":1})", R"(,"B":"x\r\nC: y"})", R"(,"B: x":"y"})",
                                 R"(,"":"y"})", R"(,"x-vault-wrap-ttl":"1"})"}) {
    vault.ClearRequests();
    EXPECT_THAT(LoadWith({{"VAULT_HEADERS", R"({"Good":"1")" + rest}}), Loads(stored));
    EXPECT_THAT(progress.warnings, ElementsAre(HasSubstr("VAULT_HEADERS"))) << rest;
    EXPECT_FALSE(vault.requests().at(0).headers.contains("good")) << rest;
  }
}

}  // namespace
}  // namespace env_vault
