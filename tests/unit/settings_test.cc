#include "settings/settings.h"

#include "settings/values.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Settings, HaveTheDocumentedDefaults) {
  const Result<Settings> settings = SettingsFrom({{"NCCL_ENV_VAULT_PATH", " \n"}});
  ASSERT_THAT(settings, Succeeds());
  EXPECT_THAT(settings->kv.paths, ElementsAre(SecretPath{"secret/nccl"}));
  EXPECT_EQ(settings->timeout, 30s);
  EXPECT_EQ(settings->connection.max_retries, std::nullopt);
  EXPECT_EQ(settings->auth.injected_token_file, "/vault/secrets/token");
  EXPECT_EQ(SettingsFrom({{"VAULT_CLIENT_TIMEOUT", "0"}})->timeout, 30s);
}

TEST(Settings, NameTheOneAtFault) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"VAULT_ADDR", ""},
      {"VAULT_CLIENT_TIMEOUT", "soon"},
      {"VAULT_MAX_RETRIES", "-1"},
      {"VAULT_NAMESPACE", "team\r\nX-Vault-Wrap-TTL: 1"},
      {"NCCL_ENV_VAULT_ALLOW_HTTP", "maybe"},
      {"NCCL_ENV_VAULT_REQUIRED", "2"},
      {"NCCL_ENV_VAULT_KV_VERSION", "3"},
      {"NCCL_ENV_VAULT_PRECEDENCE", "both"},
      {"NCCL_ENV_VAULT_EXPORT", "FI_*,*"},
      {"NCCL_ENV_VAULT_EXPORT", "*_KEY"},
      {"NCCL_ENV_VAULT_EXPORT", "FI_* UCX_*"},
      {"NCCL_ENV_VAULT_AS_OF", "yesterday"},
      {"NCCL_ENV_VAULT_CACHE_TTL", "-1"},
      {"NCCL_ENV_VAULT_MOUNT", "a/../b"},
      {"NCCL_ENV_VAULT_PATH", "secret/../sys/health"},
      {"NCCL_ENV_VAULT_PATH", "secret/./nccl"},
      {"NCCL_ENV_VAULT_PATH", "secret/a\nb"},
      {"NCCL_ENV_VAULT_PATH", "secret"},
      {"NCCL_ENV_VAULT_PATH", "//"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl@"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl@0"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl@-1"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl@7x"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl@99999999999"},
      {"NCCL_ENV_VAULT_PATH", "secret\\nccl/x"},
      {"NCCL_ENV_VAULT_PATH", "secret/nccl\\"},
  };
  for (const auto& [name, value] : cases) {
    EXPECT_THAT(SettingsFrom({{name, value}}), FailsWith(ErrorKind::kSettings, name)) << value;
  }
}

TEST(Settings, SuggestTheNearestName) {
  const FakeEnvironment environment({{"VAULT_ADDR", "https://vault"},
                                     {"NCCL_ENV_VAULT_REQUIRD", "1"},
                                     {"NCCL_ENV_VAULT_TOKEN", "hvs.marked"},
                                     {"NCCL_ENV_VAULT_UNSET", ""}});
  RecordingReporter reporter;
  EXPECT_THAT(ParseSettings(environment.view(), reporter), Succeeds());
  EXPECT_THAT(reporter.warnings,
              ElementsAre(HasSubstr("did you mean NCCL_ENV_VAULT_REQUIRED?"),
                          AllOf(HasSubstr("did you mean VAULT_TOKEN?"), Not(HasSubstr("marked")))));
}

TEST(Settings, AreRequiredWhenAskedUnreadableOrPinned) {
  const auto required = [](const Env& env) { return IsRequired(FakeEnvironment(env).view()); };
  EXPECT_FALSE(required({}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_AS_OF", "1000"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/a@1,secret/b"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@7"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PINNED", "secret/nccl"}}));
  EXPECT_FALSE(required({{"NCCL_ENV_VAULT_PINNED", "secret/other@7"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_REQUIRED", "Yes"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_REQUIRED", "ture"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@7"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@"}}));
  EXPECT_FALSE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl\\@7"}}));
  EXPECT_FALSE(
      required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@7"}, {"NCCL_ENV_VAULT_REQUIRED", "off"}}));
}

TEST(Values, ReadEverySpellingOfABoolean) {
  for (const char* yes : {"1", "TRUE", "t", "Yes", "oN"}) EXPECT_TRUE(*ParseBoolean(yes)) << yes;
  for (const char* no : {"0", "False", "F", "NO", "off"}) EXPECT_FALSE(*ParseBoolean(no)) << no;
}

TEST(Values, ReadSecondsAndGoDurations) {
  const std::map<std::string, Duration> cases = {
      {"30", 30s},     {"010", 10s},   {"1500ms", 1500ms}, {"1m30s", 90s},
      {"1.5h", 90min}, {".5s", 500ms}, {"250us", 250us},   {"2d", 48h}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(*ParseDuration(text), expected) << text;
  for (const char* text : {"-1", "1.5", "s", ".s", "1 s", "1m30", "1x", "99999999999999999999h"}) {
    EXPECT_THAT(ParseDuration(text), Not(Succeeds())) << text;
  }
}

TEST(Values, ReadUnixAndRfc3339Times) {
  for (const char* text :
       {"1709210096.25", "2024-02-29T12:34:56.25Z", "2024-02-29t12:34:56.250000000001z",
        "2024-02-29 18:04:56,25+05:30", "2024-02-28T23:34:56.25-13:00"}) {
    EXPECT_EQ(ParseTime(text)->time_since_epoch(), 1709210096250ms) << text;
  }
  for (const char* text : {"1709210096250", "-1", "1.", "1e9", "2024-02-29", "2024-02-29T12:34:56",
                           "2023-02-29T12:34:56Z", "2024-02-29T24:00:00Z", "9999-01-01T00:00:00Z",
                           "2024-02-29T12:34:56+0530"}) {
    EXPECT_THAT(ParseTime(text), Not(Succeeds())) << text;
  }
}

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

}  // namespace
}  // namespace env_vault
