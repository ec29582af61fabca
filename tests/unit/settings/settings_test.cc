#include "settings/settings.h"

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
      {"NCCL_VAULT_STRICT", "ture"},
      {"NCCL_ENV_VAULT_HANDOVER", "format=2"},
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

TEST(Settings, ComeFromBaoOnlyIfItAloneHasAnAddress) {
  const Env bao = {{"VAULT_ADDR", ""},
                   {"BAO_ADDR", "https://bao"},
                   {"BAO_TOKEN", "bao's"},
                   {"VAULT_TOKEN", "vault's"},
                   {"VAULT_CACERT", "shared"},
                   {"BAO_NAMESPACE", ""},
                   {"VAULT_NAMESPACE", "vault's"}};
  const Result<Settings> settings = SettingsFrom(bao);
  EXPECT_EQ(settings->connection.address, "https://bao");
  EXPECT_EQ(settings->auth.token.view(), "bao's");
  EXPECT_EQ(settings->tls.ca_file, "shared");
  EXPECT_EQ(settings->connection.vault_namespace, "");
  EXPECT_THAT(SettingsFrom(With(bao, {{"BAO_MAX_RETRIES", "many"}})),
              FailsWith(ErrorKind::kSettings, "BAO_MAX_RETRIES"));
  for (const char* address : {"VAULT_ADDR", "VAULT_AGENT_ADDR"}) {
    EXPECT_EQ(SettingsFrom(With(bao, {{address, "https://vault"}}))->auth.token.view(), "vault's");
  }
  EXPECT_EQ(SettingsFrom({{"BAO_TOKEN", "bao's"}})->auth.token.view(), "");
}

TEST(Settings, SuggestTheNearestName) {
  const Env environment({{"VAULT_ADDR", "https://vault"},
                         {"NCCL_ENV_VAULT_REQUIRD", "1"},
                         {"NCCL_ENV_VAULT_TOKEN", "hvs.marked"},
                         {"NCCL_ENV_VAULT_UNSET", ""}});
  Tracker tracker;
  EXPECT_THAT(ParseSettings(environment, tracker).status, Succeeds());
  EXPECT_THAT(tracker.progress().warnings,
              ElementsAre(HasSubstr("did you mean NCCL_ENV_VAULT_REQUIRED?"),
                          AllOf(HasSubstr("did you mean VAULT_TOKEN?"), Not(HasSubstr("marked")))));
}

TEST(Settings, ANearMissStopsALauncher) {
  const auto launch = [](const std::string& name) {
    Tracker tracker;
    return ParseSettings({{name, "1"}}, tracker, Purpose::kLauncher).status;
  };
  for (const char* name :
       {"NCCL_ENV_VAULT_PAHT", "NCCL_ENV_VALUT_PATH", "NCCL_VAULT_PATH", "nccl_env_vault_path"})
    EXPECT_THAT(launch(name), FailsWith(ErrorKind::kSettings, "mean NCCL_ENV_VAULT_PATH?")) << name;
  EXPECT_THAT(launch("NCCL_VAULT_STRCT"), FailsWith(ErrorKind::kSettings, "NCCL_VAULT_STRICT"));
  for (const char* name :
       {"VAULT_PORT", "VAULT_ADDR2", "NCCL_ENV_PLUGIN", "NCCL_ENV_VAULT_CACHE_KEY"})
    EXPECT_THAT(launch(name), Succeeds()) << name;
}

TEST(Settings, ALauncherOutwaitsAnElection) {
  Tracker tracker;
  EXPECT_EQ(ParseSettings({}, tracker, Purpose::kLauncher).settings.timeout, 60s);
  EXPECT_EQ(
      ParseSettings({{"VAULT_CLIENT_TIMEOUT", "5"}}, tracker, Purpose::kLauncher).settings.timeout,
      5s);
}

TEST(Settings, AreRequiredWhenAskedUnreadableOrPinned) {
  const auto required = [](const Env& env) {
    Tracker tracker;
    return ParseSettings(env, tracker).settings.required;
  };
  EXPECT_FALSE(required({}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_AS_OF", "1000"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/a@1,secret/b"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@7"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PINNED", "secret/nccl"}}));
  EXPECT_FALSE(required({{"NCCL_ENV_VAULT_PINNED", "secret/other@7"}}));
  EXPECT_TRUE(
      required({{"NCCL_ENV_VAULT_PINNED", "secret/other@7"}, {"NCCL_ENV_VAULT_PATH", ","}}));
  EXPECT_TRUE(
      required({{"NCCL_ENV_VAULT_PINNED", "secret/nccl@7"}, {"VAULT_MAX_RETRIES", "many"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_REQUIRED", "Yes"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_REQUIRED", "ture"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@7"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@"}}));
  EXPECT_TRUE(required({{"NCCL_ENV_VAULT_PATH", "\"secret/nccl@7\""}}));
  EXPECT_FALSE(required({{"NCCL_ENV_VAULT_PATH", "secret/nccl\\@7"}}));
  EXPECT_FALSE(
      required({{"NCCL_ENV_VAULT_PATH", "secret/nccl@7"}, {"NCCL_ENV_VAULT_REQUIRED", "off"}}));
}

}  // namespace
}  // namespace env_vault
