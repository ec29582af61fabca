// The table of settings on which the plugin must agree with `vault kv get`.

#include <filesystem>

#include "real/compatibility_fixture.h"
#include "real/support/front_proxy.h"

namespace test_support {
namespace {

TEST_F(VaultCompatibility, Addresses) {
  const std::string addr = "VAULT_ADDR";
  const std::string agent = "VAULT_AGENT_ADDR";
  const std::string prefixed =
      proxy_.port().Url("http") + "/to/" + std::to_string(plain_port_.number());
  const std::string other_host = plain_port_.Url("http", kOtherHost);
  Compare({
      {kBoth, {}},
      {kBoth, {{addr, vault_.address() + "/"}}},
      {kBoth, {{addr, vault_.port().Url("HTTPS", "LocalHost")}}},
      {kBoth, {{addr, plain_port_.Url("http")}}},
      {kBoth, {{addr, "unix://" + SocketPath()}}},
      {.succeeds = kBoth, .env = {{addr, prefixed + "/"}}, .proxied = true},
      {kBoth, {{addr, kUnset}, {agent, vault_.address()}}},
      {kBoth, {{addr, dead_port_.Url("https")}, {agent, "unix://" + SocketPath()}}},
      {kBoth, {{agent, ""}}},
      {kNeither, {{agent, dead_port_.Url("https")}}},
      {kNeither, {{addr, vault_.port().HostAndPort()}}},
      {kNeither, {{addr, vault_.port().Url("http")}}},
      {kNeither, {{addr, plain_port_.Url("https")}}},
      {kNeither, {{addr, vault_.address() + "/v1"}}},
      {kOnlyVault, {{addr, other_host}}, "Plain HTTP"},
      {kBoth, {{addr, other_host}, {"NCCL_ENV_VAULT_ALLOW_HTTP", "1"}}},
      {kOnlyVault,
       {{addr, vault_.port().Url("https", "me@127.0.0.1")}},
       "User name in the address"},
      {kBoth, {{addr, " " + vault_.address() + "\n"}}},
  });
}

TEST_F(VaultCompatibility, Tokens) {
  const std::string token = "VAULT_TOKEN";
  const std::string file = files_.Write("good/.vault-token", token_ + "\n");
  files_.Write("bad/.vault-token", "hvs.wrong");
  const std::string helper = files_.Write("helper.sh", "#!/bin/sh\nprintf " + token_ + "\n");
  std::filesystem::permissions(helper, std::filesystem::perms::owner_all);
  files_.Write("helped/.vault", "token_helper = \"" + helper + "\"\n");
  Compare({
      {kBoth, {{token, vault_.CreateReader("secret/data/nccl")}}},
      {kBoth, {{token, kUnset}, {"HOME", files_.Path("good")}}},
      {kBoth, {{token, ""}, {"HOME", files_.Path("good")}}},
      {kBoth, {{"HOME", files_.Path("bad")}}},
      {kNeither, {{token, "hvs.wrong"}, {"HOME", files_.Path("good")}}},
      {kNeither, {{token, vault_.CreateReader("secret/data/other")}}},
      {kNeither, {{token, kUnset}}},
      {.succeeds = kNeither,
       .env = {{token, '"' + token_ + '"'}},
       .cause = "VAULT_TOKEN has quotes"},
      {.succeeds = kNeither,
       .env = {{token, token_ + ".abcde"}},
       .cause = "the token from VAULT_TOKEN is"},
      {.succeeds = kNeither,
       .env = {{token, "hvs." + std::string(24, 'a') + ".abcde"}},
       .cause = "the token from VAULT_TOKEN is"},
      {kOnlyPlugin, {{token, token_ + "\n"}}, "White space"},
      {kOnlyPlugin, {{token, kUnset}, {"NCCL_ENV_VAULT_TOKEN_FILE", file}}, "Token files"},
      {kOnlyVault, {{token, kUnset}, {"HOME", files_.Path("helped")}}, "Token helpers"},
  });
}

TEST_F(VaultCompatibility, Trust) {
  const std::string file = "VAULT_CACERT";
  const std::string bytes = "VAULT_CACERT_BYTES";
  const std::string folder = "VAULT_CAPATH";
  const std::string stranger = mock_vault::CertificateAuthority().pem();
  const std::string wrong_file = files_.Write("wrong/ca.pem", stranger);
  files_.Write("right/ca.crt", ca_.pem());
  files_.Write("nested/a.pem", stranger);
  files_.Write("nested/deeper/still/no-suffix", ca_.pem());
  const std::string right = files_.Path("right");
  const std::string wrong = files_.Path("wrong");
  Compare({
      {kBoth, {{file, files_.Write("bundle", "# Ours\n" + stranger + "\nand\n" + ca_.pem())}}},
      {kNeither, {{file, kUnset}}},
      {kNeither, {{file, files_.Path("missing")}}},
      {kNeither, {{file, files_.Write("text", "not a certificate")}}},
      {kBoth, {{file, kUnset}, {bytes, ca_.pem()}}},
      {kBoth, {{file, kUnset}, {folder, right}}},
      {kBoth, {{file, kUnset}, {folder, files_.Path("nested")}}},
      {kBoth, {{file, kUnset}, {folder, vault_.ca_file()}}},
      {kBoth, {{bytes, stranger}, {folder, wrong}}},
      {kNeither, {{file, wrong_file}, {bytes, ca_.pem()}, {folder, right}}},
      {kOnlyPlugin, {{file, ""}, {bytes, ca_.pem()}, {folder, wrong}}, "CA bytes and folder"},
      {kOnlyVault, {{file, kUnset}, {bytes, stranger}, {folder, right}}, "CA bytes and folder"},
      {kBoth, {{file, kUnset}, {"SSL_CERT_FILE", vault_.ca_file()}}},
      {kBoth, {{file, kUnset}, {"SSL_CERT_DIR", right}}},
      {kBoth, {{file, kUnset}, {"SSL_CERT_DIR", wrong + ":" + right}}},
      {kBoth, {{file, kUnset}, {"SSL_CERT_FILE", wrong_file}, {"SSL_CERT_DIR", right}}},
      {kBoth, {{file, kUnset}, {"SSL_CERT_FILE", files_.Path("missing")}, {"SSL_CERT_DIR", right}}},
      {kBoth, {{file, kUnset}, {"SSL_CERT_FILE", vault_.ca_file()}, {"SSL_CERT_DIR", "missing"}}},
      {kNeither, {{file, wrong_file}, {"SSL_CERT_FILE", vault_.ca_file()}}},
      {kNeither, {{file, kUnset}, {folder, wrong}, {"SSL_CERT_DIR", right}}},
  });
}

TEST_F(VaultCompatibility, Identities) {
  const std::string cert = "VAULT_CLIENT_CERT";
  const std::string key = "VAULT_CLIENT_KEY";
  const std::string name = "VAULT_TLS_SERVER_NAME";
  const std::string skip = "VAULT_SKIP_VERIFY";
  const mock_vault::KeyPair ours = ca_.Issue("job");
  const mock_vault::KeyPair foreign = mock_vault::CertificateAuthority().Issue("job");
  const std::string our_cert = files_.Write("ours.pem", ours.certificate_pem);
  const std::string our_key = files_.Write("ours.key", ours.key_pem);
  const std::string foreign_cert = files_.Write("foreign.pem", foreign.certificate_pem);
  const std::string foreign_key = files_.Write("foreign.key", foreign.key_pem);
  const std::string joined = files_.Write("joined.pem", ours.key_pem + ours.certificate_pem);
  const Env::value_type mutual = {"VAULT_ADDR", mutual_port_.Url("https")};
  const Env::value_type named = {"VAULT_ADDR", named_port_.Url("https")};
  const Env::value_type no_ca = {"VAULT_CACERT", kUnset};
  Compare({
      {kBoth, {mutual, {cert, our_cert}, {key, our_key}}},
      {kBoth, {mutual, {cert, joined}, {key, joined}}},
      {kBoth, {{cert, foreign_cert}, {key, foreign_key}}},
      {kNeither, {mutual}},
      {kNeither, {mutual, {cert, foreign_cert}, {key, foreign_key}}},
      {kNeither, {{cert, our_cert}, {key, foreign_key}}},
      {kNeither, {{cert, our_cert}}},
      {kNeither, {{key, our_key}}},
      {kBoth, {named, {name, kServerName}}},
      {kBoth,
       {{"VAULT_ADDR", mutual_port_.Url("https", "localhost")},
        {name, "127.0.0.1"},
        {cert, our_cert},
        {key, our_key}}},
      {kBoth, {{"VAULT_ADDR", plain_port_.Url("http")}, {name, kServerName}}},
      {kNeither, {named}},
      {kNeither, {{name, kServerName}}},
      {kBoth, {named, no_ca, {skip, "true"}}},
      {kBoth, {no_ca, {skip, "T"}, {name, kServerName}}},
      {kNeither, {no_ca, {skip, "0"}}},
      {kNeither, {{skip, "maybe"}}},
      {kOnlyPlugin, {no_ca, {skip, "yes"}}, "Booleans"},
  });
}

TEST_F(VaultCompatibility, Proxies) {
  const std::string proxy = "VAULT_PROXY_ADDR";
  const std::string live = proxy_.port().Url("http");
  const std::string dead = dead_port_.Url("http");
  const Env::value_type remote = {"VAULT_ADDR", vault_.port().Url("https", kOtherHost)};
  const auto proxied = [](const Env& env) {
    return Row{.succeeds = kBoth, .env = env, .proxied = true};
  };
  Compare({
      proxied({{proxy, live}}),
      proxied({{"VAULT_HTTP_PROXY", live + "/"}}),
      proxied({{proxy, live}, {"VAULT_HTTP_PROXY", dead}}),
      proxied({{proxy, proxy_.port().Url("http", "me:word@127.0.0.1")}}),
      proxied({remote, {proxy, live}, {"HTTPS_PROXY", dead}}),
      proxied({{proxy, live}, {"NO_PROXY", "*"}, {"no_proxy", "127.0.0.1"}}),
      proxied({{proxy, live}, {"VAULT_ADDR", plain_port_.Url("http")}}),
      proxied({{proxy, live},
               {"VAULT_ADDR", named_port_.Url("https")},
               {"VAULT_TLS_SERVER_NAME", kServerName}}),
      {kNeither, {{proxy, live}, {"VAULT_TLS_SERVER_NAME", kServerName}}},
      {kNeither, {{proxy, dead}}},
      {kBoth, {{"HTTPS_PROXY", live}, {"ALL_PROXY", live}}},
      {kBoth, {{"https_proxy", dead}, {"VAULT_ADDR", vault_.port().Url("https", "localhost")}}},
      proxied({remote, {"HTTPS_PROXY", live}, {"https_proxy", dead}}),
      proxied({remote, {"https_proxy", proxy_.port().HostAndPort()}}),
      proxied({remote, {"HTTPS_PROXY", live}, {"NO_PROXY", std::string(kOtherHost) + ":1"}}),
      {kBoth, {remote, {"HTTPS_PROXY", dead}, {"NO_PROXY", "localhost, 0.0.0.0/8"}}},
      {kBoth, {remote, {"HTTPS_PROXY", dead}, {"no_proxy", vault_.port().HostAndPort(kOtherHost)}}},
      {kNeither, {remote, {"HTTPS_PROXY", dead}}},
      {kOnlyPlugin,
       {{"VAULT_ADDR", plain_port_.Url("http", kOtherHost)},
        {"HTTP_PROXY", dead},
        {"NCCL_ENV_VAULT_ALLOW_HTTP", "1"}},
       "`HTTP_PROXY`"},
  });
}

TEST_F(VaultCompatibility, Redirects) {
  const std::string disable = "VAULT_DISABLE_REDIRECTS";
  const Env front = {
      {"VAULT_ADDR", redirector_.address()},
      {"VAULT_CACERT", files_.Write("both.pem", ca_.pem() + redirector_.ca().pem())}};
  Compare({
      {.succeeds = kBoth, .env = front, .redirects = 1},
      {.succeeds = kBoth, .env = front, .redirects = 1, .redirect_status = 301},
      {.succeeds = kBoth, .env = front, .redirects = 1, .redirect_status = 302},
      {.succeeds = kBoth, .env = With(front, {{"VAULT_NAMESPACE", "team/gpu"}}), .redirects = 1},
      {.succeeds = kBoth, .env = With(front, {{disable, "false"}}), .redirects = 1},
      {.succeeds = kNeither, .env = With(front, {{disable, "1"}}), .redirects = 1},
      {kBoth, {{disable, "TRUE"}}},
      {.succeeds = kNeither, .env = front, .redirects = 1, .redirect_to = plain_port_.Url("http")},
      {.succeeds = kNeither, .env = front, .redirects = 1, .redirect_to = named_port_.Url("https")},
      {.succeeds = kOnlyPlugin, .env = front, .difference = "Redirects", .redirects = 3},
      {.succeeds = kNeither, .env = front, .redirects = 4},
  });
}

TEST_F(VaultCompatibility, Headers) {
  const FrontProxy guarded(vault_.address(), vault_.ca_file(), {.required_header = "x-access"});
  const Env::value_type front = {"VAULT_ADDR", guarded.address()};
  const std::string headers = "VAULT_HEADERS";
  Compare({
      {kBoth, {front, {headers, R"({"X-Access": "let me in"})"}}},
      {kBoth,
       {front, {headers, R"({"Other": "", "x-access": "let\u0020me in", "Content-Length": "9"})"}}},
      {kBoth, {{headers, "{}"}}},
      {.succeeds = kNeither, .env = {front}, .cause = "a proxy in front of Vault refused"},
      {kNeither, {front, {headers, R"({"X-Access": "wrong"})"}}},
      {kNeither, {front, {headers, R"({"X-Access": "let me in", "Count": 1})"}}},
      {kNeither, {front, {headers, R"({"X-Access": "let me in", "X-Vault-Index": "1"})"}}},
      {kOnlyPlugin, {{headers, "not JSON"}}, "Bad `VAULT_HEADERS`"},
  });
}

TEST_F(VaultCompatibility, Namespaces) {
  vault_.MountVersioned("ml/secret");
  vault_.Api("POST", "sys/mounts/ml/old", R"({"type":"kv"})");
  Put("ml/secret/data/a/nccl");
  Put("ml/old/nccl", /*versioned=*/false);
  const FrontProxy enterprise(vault_.address(), vault_.ca_file(), {.names_namespaces = true});
  for (const char* name : {"admin", "org/admin/"}) {
    const Env env = {{"VAULT_ADDR", enterprise.address()}, {"VAULT_NAMESPACE", name}};
    Compare({
        {.succeeds = kBoth, .env = env},
        {.succeeds = kBoth, .env = env, .path = "ml/secret/a/nccl"},
        {.succeeds = kBoth, .env = env, .path = "ml/secret/a/nccl", .version = "1"},
        {.succeeds = kBoth, .env = env, .path = "ml/old/nccl"},
        {.succeeds = kNeither, .env = env, .path = "ml/secret/missing"},
    });
  }
}

TEST_F(VaultCompatibility, Spellings) {
  const std::string timeout = "VAULT_CLIENT_TIMEOUT";
  const std::string retries = "VAULT_MAX_RETRIES";
  Compare({
      {kBoth, {{timeout, "45"}, {retries, "3"}}},
      {kBoth, {{timeout, "1m30.5s"}, {retries, kUnset}}},
      {kBoth, {{timeout, "45000ms"}}},
      {kBoth, {{timeout, "1d"}}},
      {kBoth, {{timeout, "0"}}},
      {kBoth, {{timeout, ""}, {retries, ""}, {"VAULT_SKIP_VERIFY", ""}, {"VAULT_NAMESPACE", ""}}},
      {kNeither, {{timeout, "soon"}}},
      {kNeither, {{timeout, "1ns"}}},
      {kNeither, {{retries, "many"}}},
      {kNeither, {{retries, "-1"}}},
      {kOnlyPlugin, {{timeout, " 45s "}}, "White space"},
      {kOnlyPlugin, {{"VAULT_DISABLE_REDIRECTS", "Off"}}, "Booleans"},
      {kOnlyPlugin, {{"VAULT_WRAP_TTL", "60"}}, "Other variables"},
  });
}

TEST_F(VaultCompatibility, Paths) {
  vault_.MountVersioned("teams/gpu");
  vault_.Api("POST", "sys/mounts/old", R"({"type":"kv"})");
  Put("old/nccl", /*versioned=*/false);
  for (const char* path : {"secret/data/nccl", "teams/gpu/data/a/b", "secret/data/a b?c#d%41+é&",
                           "secret/data/ops@site", "secret/data/a,b", "secret/data/data/only",
                           "secret/data/run@7", "secret/data/gone"}) {
    Put(path);
  }
  vault_.Api("DELETE", "secret/data/gone");
  vault_.Api("POST", "secret/data/empty", R"({"data":{}})");
  vault_.Api("POST", "secret/data/number", R"({"data":{"NCCL_ALGO":1}})");
  vault_.Api("POST", "secret/data/long", R"({"data":{"A":")" + std::string(4096, 'x') + "\"}}");
  Compare({
      {.succeeds = kBoth, .path = "/secret/nccl/"},
      {.succeeds = kBoth, .path = "secret//nccl"},
      {.succeeds = kBoth, .path = "teams/gpu/a/b"},
      {.succeeds = kBoth, .path = "a/b", .mount = "teams/gpu/"},
      {.succeeds = kBoth, .path = "old/nccl"},
      {.succeeds = kBoth, .path = "nccl", .mount = "old"},
      {.succeeds = kBoth, .path = "secret/a b?c#d%41+é&"},
      {.succeeds = kBoth, .path = "secret/ops@site"},
      {.succeeds = kBoth, .path = "secret/data/only"},
      {.succeeds = kBoth, .path = "secret/empty"},
      {.succeeds = kBoth, .version = "1"},
      {.succeeds = kNeither, .version = "3"},
      {.succeeds = kNeither, .path = "secret/missing"},
      {.succeeds = kNeither, .path = "secret"},
      {.succeeds = kNeither, .path = "nccl", .mount = "missing"},
      {.succeeds = kOnlyPlugin, .difference = "API form", .path = "secret/data/nccl"},
      {.succeeds = kOnlyVault, .difference = "Payload rules", .path = "secret/number"},
      {.succeeds = kOnlyVault, .difference = "Payload rules", .path = "secret/long"},
      {.succeeds = kOnlyVault, .difference = "Deleted version", .path = "secret/gone"},
      {.succeeds = kOnlyVault, .difference = "Pins", .path = "old/nccl", .version = "1"},
      {.succeeds = kOnlyVault, .difference = "Pins", .version = "0"},
      {.succeeds = kOnlyVault, .difference = "Path syntax", .path = "secret/run@7"},
      {.succeeds = kBoth, .env = {{"NCCL_ENV_VAULT_PATH", "secret/a\\,b"}}, .path = "secret/a,b"},
      {.succeeds = kOnlyVault, .difference = "Path syntax", .path = "secret/./nccl"},
  });
}

}  // namespace
}  // namespace test_support
