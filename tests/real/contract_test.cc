// What the mock imitates, checked against both it and real Vault. Each test starts a Vault, so each
// holds many cases.
#include <gmock/gmock.h>

#include <ctime>

#include "real/contract_backend.h"

namespace test_support::contract {

using namespace std::chrono_literals;

std::string Refusal(int status, const std::string& error) {
  return std::to_string(status) + R"( {"errors":[")" + error + "\"]}\n";
}

std::string Answer(int status, const std::string& data, const std::string& warnings = "null",
                   int lease = 0) {
  return std::to_string(status) +
         R"( {"request_id":"ID","lease_id":"","renewable":false,"lease_duration":)" +
         std::to_string(lease) + R"(,"data":)" + data + R"(,"wrap_info":null,"warnings":)" +
         warnings + R"(,"auth":null,"mount_type":")" + (status == 200 ? "kv\"}\n" : "\"}");
}

std::string Versioned(const std::string& data, int version, const std::string& deletion = "",
                      const std::string& destroyed = "false") {
  return R"({"data":)" + data +
         R"(,"metadata":{"created_time":"TIME","custom_metadata":null,"deletion_time":")" +
         deletion + R"(","destroyed":)" + destroyed + R"(,"version":)" + std::to_string(version) +
         "}}";
}

const std::string kNotFound = "404 {\"errors\":[]}\n";
const std::string kDenied = Refusal(403, R"(1 error occurred:\n\t* permission denied\n\n)");
const std::string kInvalidToken =
    Refusal(403, R"(2 errors occurred:\n\t* permission denied\n\t* invalid token\n\n)");
const std::string kMounts = "sys/internal/ui/mounts/";

#define EXPECT_GET(expected, ...) EXPECT_EQ(Transcript(this->Get(__VA_ARGS__)), expected)

TYPED_TEST_SUITE(VaultContract, ContractBackends, );

TYPED_TEST(VaultContract, Versions) {
  auto& vault = this->vault();
  const auto version = [](int number) {
    return Answer(200, Versioned(R"({"V":")" + std::to_string(number) + "\"}", number));
  };
  vault.SetMaxVersions("secret/kept", 11);
  EXPECT_GET(kNotFound, "secret/data/kept");
  for (int number = 1; number <= 11; ++number) {
    EXPECT_EQ(vault.Put("secret/x", {{"V", std::to_string(number)}}), number);
    vault.Put("secret/kept", {{"V", std::to_string(number)}});
  }
  for (const std::string latest : {"", "?version=", "?version=0", "?version=-1"}) {
    EXPECT_GET(version(11), "secret/data/x" + latest) << latest;
  }
  EXPECT_GET(version(2), "secret/data/x?version=2");
  EXPECT_GET(version(8), "secret/data/x?version=010");
  EXPECT_GET(kNotFound, "secret/data/x?version=12");
  EXPECT_GET(kNotFound, "secret/data/x?version=1");
  EXPECT_GET(version(1), "secret/data/kept?version=1");
  EXPECT_GET(Refusal(400, R"(Field validation failed: error converting input for field )"
                          R"(\"version\": cannot parse '' as int: strconv.ParseInt: parsing )"
                          R"(\"abc\": invalid syntax)"),
             "secret/data/x?version=abc");
  EXPECT_GET(Answer(200, Versioned(R"({"V":"2"})", 2),
                    R"(["Endpoint ignored these unrecognized parameters: [foo]"])"),
             "secret/data/x?foo=1&version=2");

  vault.Delete("secret/x", 11);
  vault.Destroy("secret/x", 9);
  EXPECT_GET(Answer(404, Versioned("null", 11, "TIME")), "secret/data/x");
  EXPECT_GET(version(10), "secret/data/x?version=10");
  EXPECT_GET(Answer(404, Versioned("null", 9, "", "true")), "secret/data/x?version=9");

  vault.SetDeleteAfter("secret/later", 1h);
  vault.SetDeleteAfter("secret/soon", 1s);
  vault.Put("secret/later", {});
  vault.Put("secret/soon", {});
  EXPECT_GET(Answer(200, Versioned("{}", 1, "TIME")), "secret/data/later");
  EXPECT_TRUE(WaitUntil([&] { return this->Get("secret/data/soon").status != 200; }));
  EXPECT_GET(Answer(404, Versioned("null", 1, "TIME")), "secret/data/soon");
}

TYPED_TEST(VaultContract, PathsAndBodies) {
  auto& vault = this->vault();
  const std::string found = Answer(200, Versioned(R"({"A":"b"})", 1));
  vault.Mount("teams/ml", 2);
  vault.Put("teams/ml/a b/#?%+é.", {{"A", "b"}});
  EXPECT_GET(found, "teams/ml/data/a%20b/%23%3F%25%2B%C3%A9.");
  EXPECT_GET(found, "teams/ml/data/a%20b%2F%23%3f%25+%c3%a9.");
  EXPECT_GET(Refusal(404, R"(no handler for route \"teams/data/ml/x\". route entry not found.)"),
             "teams/data/ml/x");

  vault.Put("secret/x", {{"A", "b"}});
  EXPECT_GET(kNotFound, "secret/data/missing");
  for (const char* path : {"secret/x", "secret/data/x/"}) {
    EXPECT_GET(Answer(404, "null",
                      R"(["Invalid path for a versioned K/V secrets engine. See the API docs for )"
                      R"(the appropriate API endpoints to use. If using the Vault CLI, use )"
                      R"('vault kv get' for this operation."])"),
               path);
  }
  for (const char* target : {"//v1/secret/data/x", "/v1//secret/data/x", "/v1/secret//data/x",
                             "/v1/secret/data/./x", "/v1/secret/data/y/../x"}) {
    EXPECT_EQ(Transcript(this->Send(target, {})),
              Refusal(400, "vault request paths must be canonical and not relative"))
        << target;
  }
  EXPECT_GET("400 400 Bad Request", "secret/data/a%b");
  EXPECT_GET("400 ", "secret/data/x%0A");
  // The mock is a server without the web UI; dev mode has it, and redirects there.
  EXPECT_THAT(Transcript(this->Send("/secret/data/x", {})),
              testing::StartsWith(this->kIsReal ? "307 <a href=" : "404 404 page not found\n"));

  vault.Mount("old", 1);
  EXPECT_EQ(vault.Put("old/x", {{"A", "first"}}), 0);
  vault.Put("old/x", {{"data", "a"}, {"metadata", "b"}});
  const std::string unversioned = Answer(200, R"({"data":"a","metadata":"b"})", "null", 2764800);
  EXPECT_GET(unversioned, "old/x");
  EXPECT_GET(unversioned, "old/x?version=1");
  EXPECT_GET(kNotFound, "old/data/x");

  vault.Put("secret/text", {{"Z", "<&>\"\\/\b\f\n\r\t\x01\x7f"}, {"A<", "é😀\u2028\u2029"}});
  EXPECT_GET(Answer(200, Versioned(R"({"A\u003c":"é😀\u2028\u2029",)"
                                   R"("Z":"\u003c\u0026\u003e\"\\/\b\f\n\r\t\u0001)"
                                   "\x7f\"}",
                                   1)),
             "secret/data/text");
  const std::string typed = R"({"A":["a",1],"B":true,"N":null,"O":{"a":1.5}})";
  vault.PutRaw("secret/typed", typed);
  EXPECT_GET(Answer(200, Versioned(typed, 1)), "secret/data/typed");

  HttpReply small = this->Get("secret/data/x");
  EXPECT_EQ(small.headers["content-type"], "application/json");
  EXPECT_EQ(small.headers["content-length"], std::to_string(small.body.size()));
  std::tm date{};
  ASSERT_STREQ(strptime(small.headers["date"].c_str(), "%a, %d %b %Y %T GMT", &date), "");
  EXPECT_LT(std::abs(timegm(&date) - time(nullptr)), 180);
  vault.Put("secret/large", {{"A", std::string(2048, 'v')}});
  HttpReply large = this->Get("secret/data/large");
  EXPECT_EQ(large.headers["transfer-encoding"], "chunked");
  EXPECT_EQ(FlattenJson(large.body)["data.data.A"], std::string(2048, 'v'));
}

TYPED_TEST(VaultContract, Writes) {
  auto& vault = this->vault();
  std::string token = vault.CreateToken({.readable = {"secret/data/x"}, .may_write = true});
  const auto post = [&](const std::string& body) {
    return Transcript(SendHttp({.method = "POST",
                                .url = vault.address() + "/v1/secret/data/x",
                                .headers = {"X-Vault-Token: " + token},
                                .body = body,
                                .ca_file = vault.ca_file()}));
  };
  const auto write = [&](int cas) {
    return post(R"({"options":{"cas":)" + std::to_string(cas) +
                R"(},"data":{"Z":"&","A@gpu:*":"b"}})");
  };
  const auto wrote = [](int version) {
    return Answer(
        200,
        R"({"created_time":"TIME","custom_metadata":null,"deletion_time":"","destroyed":false,"version":)" +
            std::to_string(version) + "}");
  };
  const std::string stale =
      Refusal(400, "check-and-set parameter did not match the current version");
  EXPECT_EQ(write(1), stale);
  EXPECT_EQ(write(0), wrote(1));
  EXPECT_GET(Answer(200, Versioned(R"({"A@gpu:*":"b","Z":"\u0026"})", 1)), "secret/data/x");
  EXPECT_EQ(write(0), stale);
  vault.Delete("secret/x", 1);
  EXPECT_EQ(write(0), stale);
  EXPECT_EQ(write(1), wrote(2));
  EXPECT_EQ(post(R"({"data":{"A":"b"}})"), wrote(3));
  EXPECT_EQ(post("{}"), Refusal(400, "no data provided"));

  vault.RequireCas("secret");
  EXPECT_EQ(post(R"({"data":{"A":"b"}})"),
            Refusal(400, "check-and-set parameter required for this call"));
  EXPECT_EQ(write(3), wrote(4));
  token = vault.CreateToken({.readable = {"secret/data/x"}});
  EXPECT_EQ(write(4), kDenied);
}

TYPED_TEST(VaultContract, TokensMountsAndSeal) {
  auto& vault = this->vault();
  const std::string found = Answer(200, Versioned("{}", 1));
  vault.Mount("teams/ml", 2);
  vault.Mount("old", 1);
  vault.Put("secret/x", {});
  vault.Put("secret/xy", {});
  const std::string brief = vault.CreateToken({.readable = {"secret/data/x"}, .ttl = 1s});

  for (const std::string& path : {std::string("secret/data/x"), kMounts + "secret/x"}) {
    EXPECT_EQ(Transcript(this->Send("/v1/" + path, {})), Refusal(403, "permission denied"));
    EXPECT_GET(kInvalidToken, path, "hvs.unknown");
  }
  const std::string narrow = vault.CreateToken({.readable = {"secret/data/x"}, .ttl = 1h});
  EXPECT_GET(found, "secret/data/x", narrow);
  EXPECT_EQ(Transcript(this->Send("/v1/secret/data/x", {"Authorization: Bearer " + narrow,
                                                        "X-Vault-Namespace: ignored"})),
            found);
  for (const char* path : {"secret/data/xy", "secret/data/missing", "secret/x", "nowhere/x"}) {
    EXPECT_GET(kDenied, path, narrow) << path;
  }
  const std::string wide = vault.CreateToken({.readable = {"secret/data/x*", "teams/*"}});
  EXPECT_GET(found, "secret/data/xy", wide);
  EXPECT_GET(kNotFound, "secret/data/xz", wide);
  EXPECT_GET(kDenied, "secret/data/y", wide);

  const auto mount = [&](const std::string& path, const std::string& token) {
    FlatJson reply = FlattenJson(this->Get(kMounts + path, token).body);
    return reply["data.type"] + " " + reply["data.path"] + " " + reply["data.options"] +
           reply["data.options.version"];
  };
  const auto hidden = [](const std::string& path) {
    return Refusal(403, R"(preflight capability check returned 403, please ensure client's )"
                        R"(policies grant access to path \")" +
                            path + R"(/\")");
  };
  EXPECT_EQ(mount("secret/missing", narrow), "kv secret/ 2");
  EXPECT_EQ(mount("secret", narrow), "kv secret/ 2");
  EXPECT_EQ(mount("teams/ml/a/b", wide), "kv teams/ml/ 2");
  EXPECT_EQ(mount("old/x", this->RootToken()), "kv old/ null");
  EXPECT_GET(hidden("old/x"), kMounts + "old/x", narrow);
  EXPECT_GET(hidden("nowhere/x"), kMounts + "nowhere/x");

  // A look-up of the mount spends no use; a denied read does.
  const std::string twice = vault.CreateToken({.readable = {"secret/data/x"}, .uses = 2});
  EXPECT_EQ(mount("secret/x", twice), "kv secret/ 2");
  EXPECT_GET(kDenied, "secret/data/xy", twice);
  EXPECT_GET(found, "secret/data/x", twice);
  EXPECT_GET(kInvalidToken, "secret/data/x", twice);

  vault.Revoke(narrow);
  EXPECT_GET(kInvalidToken, "secret/data/x", narrow);
  EXPECT_TRUE(WaitUntil([&] { return this->Get("secret/data/x", brief).status != 200; }));
  EXPECT_GET(kInvalidToken, "secret/data/x", brief);

  vault.SetSealed(true);
  EXPECT_GET(Refusal(503, "Vault is sealed"), "secret/data/x");
  EXPECT_GET(Refusal(503, "Vault is sealed"), kMounts + "secret/x", "hvs.unknown");
  vault.SetSealed(false);
  EXPECT_TRUE(WaitUntil([&] { return this->Get("secret/data/x", wide).status == 200; }));
}

// Other tests count requests by the audit log, and trust the CLI to reach this Vault.
TEST(RealVaultHarness, AuditsEachRequestSinceTheMark) {
  REQUIRE_PEER(kVaultPeer);
  RealVault vault;
  vault.Put("secret/x", {{"A", "b"}});
  vault.MarkAuditLog();
  EXPECT_THAT(vault.AuditedRequests(), testing::IsEmpty());
  EXPECT_EQ(vault.Cli({"kv", "get", "-field=A", "secret/x"}).out, "b");
  EXPECT_THAT(vault.AuditedRequests(),
              testing::ElementsAre("read sys/internal/ui/mounts/secret/x", "read secret/data/x"));
}

}  // namespace test_support::contract
