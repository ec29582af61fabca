#include "vault/route.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

Result<Url> AddressFrom(const std::string& address, const Env& more = {}) {
  return ParseAddress(SettingsFrom(With({{"VAULT_ADDR", address}}, more))->connection);
}

TEST(Address, TakesTrailingSlashesAndAPrefix) {
  const std::map<std::string, std::string> cases = {
      {"https://vault.example:8200/", "https://vault.example:8200"},
      {"HTTPS://Vault.Example//team//vault//", "https://vault.example:443/team/vault"},
      {"http://localhost:8200", "http://localhost:8200"},
      {"http://127.8.9.1", "http://127.8.9.1:80"},
      {"http://[::1]:8200", "http://[::1]:8200"}};
  for (const auto& [text, expected] : cases) {
    const Result<Url> url = AddressFrom(text);
    ASSERT_THAT(url, Succeeds()) << text;
    EXPECT_EQ(url->Origin() + url->target, expected);
  }
}

TEST(Address, RefusesWhatCouldExposeTheToken) {
  const std::map<std::string, std::string> cases = {
      {"vault.example:8200", "scheme"},
      {"ftp://vault.example", "scheme"},
      {"https://", "not a valid URL"},
      {"https://vault.example:99999", "not a valid URL"},
      {"https://vault.example/?x=1", "query"},
      {"https://user:marked@vault.example", "password"},
      {"http://vault.example", "NCCL_ENV_VAULT_ALLOW_HTTP"},
      {"http://127.0.0.1.example", "NCCL_ENV_VAULT_ALLOW_HTTP"},
      {"http://localhost.example", "NCCL_ENV_VAULT_ALLOW_HTTP"}};
  for (const auto& [text, cause] : cases) {
    const Result<Url> url = AddressFrom(text);
    ASSERT_THAT(url, FailsWith(ErrorKind::kSettings, cause)) << text;
    EXPECT_THAT(url.error().message, AllOf(HasSubstr("VAULT_ADDR"), Not(HasSubstr("marked"))));
  }
  EXPECT_THAT(AddressFrom("http://vault.example", {{"NCCL_ENV_VAULT_ALLOW_HTTP", "1"}}),
              Succeeds());
}

bool IsProxied(const std::string& url, const std::string& no_proxy) {
  const Env env = {{"https_proxy", "http://proxy.example"}, {"no_proxy", no_proxy}};
  return !ChooseProxy(SettingsFrom(env)->connection, *ParseUrl(url))->url.empty();
}

TEST(Proxy, NeverTakesLoopbackFromTheGenericVariables) {
  EXPECT_TRUE(IsProxied("https://vault.example", ""));
  for (const char* url : {"https://localhost", "https://127.0.0.2", "https://[::1]"}) {
    EXPECT_FALSE(IsProxied(url, "")) << url;
  }
}

TEST(Proxy, ReadsNoProxyAsGoDoes) {
  for (const char* rule :
       {"*", "a.example", "example", ".example", "*.example", "x, A.Example:8200"}) {
    EXPECT_FALSE(IsProxied("https://a.example:8200", rule)) << rule;
  }
  for (const char* rule : {"ample", ".a.example", "a.example:443", "b.example", ", ,"}) {
    EXPECT_TRUE(IsProxied("https://a.example:8200", rule)) << rule;
  }
  for (const char* rule : {"192.0.2.9", "192.0.2.0/28", "192.0.2.9:443"}) {
    EXPECT_FALSE(IsProxied("https://192.0.2.9", rule)) << rule;
  }
  for (const char* rule : {"192.0.2.0/29", "2.9", "::/0", "192.0.2.9/33"}) {
    EXPECT_TRUE(IsProxied("https://192.0.2.9", rule)) << rule;
  }
  EXPECT_FALSE(IsProxied("https://[2001:db8::1]", "2001:db8::/32"));
}

TEST(Proxy, NeverCarriesPlainHttpToAnotherHostUnasked) {
  const auto choose = [](const Env& env) {
    return ChooseProxy(SettingsFrom(env)->connection, *ParseUrl("http://127.0.0.1"));
  };
  Env env = {{"VAULT_HTTP_PROXY", "localhost:3128"}, {"NO_PROXY", "*"}};
  EXPECT_EQ(choose(env)->setting, "VAULT_HTTP_PROXY");
  env["VAULT_PROXY_ADDR"] = "http://proxy.example";
  EXPECT_THAT(choose(env), FailsWith(ErrorKind::kSettings, "VAULT_PROXY_ADDR would carry plain"));
  env["NCCL_ENV_VAULT_ALLOW_HTTP"] = "1";
  EXPECT_THAT(choose(env), Succeeds());
  env["VAULT_PROXY_ADDR"] = "http://";
  EXPECT_THAT(choose(env), FailsWith(ErrorKind::kSettings, "not a URL"));
}

}  // namespace
}  // namespace env_vault
