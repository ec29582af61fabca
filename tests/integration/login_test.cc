#include <sys/stat.h>

#include "integration/mock_fixture.h"
#include "support/reserved_port.h"

namespace env_vault {
namespace {

class LoginTest : public MockTest {
 protected:
  // Makes the role, and gives the settings that log in with it.
  Env Enrol(const std::string& method, mock_vault::Role role = {}) {
    role.method = method;
    role.name = "nccl-\"role\"";
    role.credential = "marked\\credential";
    role.readable = {"secret/data/*"};
    vault.AddRole(role);
    Env env = {{"NCCL_ENV_VAULT_AUTH", method}, {"NCCL_ENV_VAULT_ROLE", role.name}};
    if (method != "cert") {
      return With(env, {{"NCCL_ENV_VAULT_CREDENTIAL_FILE",
                         folder.Write("credential", "\xef\xbb\xbf" + role.credential + "\r\n")}});
    }
    const mock_vault::KeyPair pair = vault.ca().Issue(role.credential);
    return With(env, {{"VAULT_CLIENT_CERT", folder.Write("cert.pem", pair.certificate_pem)},
                      {"VAULT_CLIENT_KEY", folder.Write("key.pem", pair.key_pem)}});
  }
};

TEST_F(LoginTest, LogsInReadsAndRevokesOverOneConnection) {
  for (const std::string method : {"kubernetes", "jwt", "approle", "cert"}) {
    ASSERT_THAT(LoadWith(Enrol(method)), Loads(stored)) << method;
    const std::vector<mock_vault::Request> requests = vault.requests();
    ASSERT_THAT(TakeTargets(), ElementsAre("/v1/auth/" + method + "/login", "/v1/secret/data/nccl",
                                           "/v1/auth/token/revoke-self"));
    EXPECT_FALSE(requests[0].headers.contains("x-vault-token"));
    EXPECT_EQ(requests[0].client_port, requests[2].client_port);
    EXPECT_EQ(vault.LiveLoginTokens(), 0U);
  }
}

TEST_F(LoginTest, RevokesAfterAFailedReadToo) {
  const Env env = Enrol("approle");
  EXPECT_THAT(LoadPath("secret/none", env), FailsWith(ErrorKind::kNotFound, "no such secret"));
  EXPECT_EQ(progress.phase, Phase::kRead);
  EXPECT_EQ(vault.LiveLoginTokens(), 0U);
}

TEST_F(LoginTest, ABatchTokenCostsNoRevocation) {
  const Env env = Enrol("jwt", {.mount = "site/oidc", .batch = true});
  EXPECT_THAT(LoadWith(With(env, {{"NCCL_ENV_VAULT_AUTH_MOUNT", "auth/site/oidc/"}})),
              Loads(stored));
  EXPECT_THAT(TakeTargets(), ElementsAre("/v1/auth/site/oidc/login", "/v1/secret/data/nccl"));
}

TEST_F(LoginTest, NeverRevokesThroughAnAgent) {
  const Env env = Enrol("approle");
  EXPECT_THAT(LoadWith(With(env, {{"VAULT_AGENT_ADDR", vault.address()}})), Loads(stored));
  vault.AddFault({.kind = Fault::kPass, .headers = {{"X-Cache", "MISS"}}});
  EXPECT_THAT(LoadWith(env), Loads(stored));
  EXPECT_THAT(TakeTargets(), Not(testing::Contains(HasSubstr("revoke"))));
}

TEST_F(LoginTest, AFailedRevocationDoesNotFailTheLoad) {
  const Env env = Enrol("approle");
  vault.AddFault({.kind = Fault::kPass, .times = 2});
  vault.AddFault({.status = 503, .times = Fault::kAlways});
  EXPECT_THAT(LoadWith(env), Loads(stored));
  EXPECT_THAT(progress.details.back(), HasSubstr("left its login's token to expire"));
  EXPECT_LE(clock.now, 5s);
}

TEST_F(LoginTest, ARefusalIsExplainedAndNeverRetried) {
  struct Case {
    std::string method;
    int status;
    std::string said;
    std::string advice;
  };
  const std::vector<Case> cases = {
      {"approle", 400, "invalid role or secret ID", "five bad logins lock the role out"},
      {"approle", 403, "permission denied", "locked out"},
      {"approle", 403, "permission denied", "VAULT_NAMESPACE is not set"},
      {"approle", 500, "failed to determine alias name from login request", "role id"},
      {"kubernetes", 403, "permission denied", "system:auth-delegator"},
      {"kubernetes", 403, "service account name not authorized", "service accounts"},
      {"jwt", 400, "error validating token: token is expired", "expiry, audience"},
      {"jwt", 403, "permission denied", "NCCL_ENV_VAULT_AUTH_MOUNT"},
      {"cert", 400, "client certificate must be supplied", "ends TLS"}};
  for (const auto& [method, status, said, advice] : cases) {
    vault.AddFault({.status = status, .body = R"({"errors":[")" + said + "\"]}"});
    EXPECT_THAT(LoadWith(Enrol(method)), AllOf(FailsWith(ErrorKind::kLoginRefused, said),
                                               FailsWith(ErrorKind::kLoginRefused, advice)));
    EXPECT_THAT(TakeTargets(), SizeIs(1)) << said;
  }
}

TEST_F(LoginTest, OnlyALoginThatSpendsNothingIsRepeatedAfterALostReply) {
  const Fault lost = {.kind = Fault::kCutOff, .body = "{}"};
  vault.AddFault(lost);
  EXPECT_THAT(LoadWith(Enrol("approle")), FailsWith(ErrorKind::kLoginLost, "not repeated"));
  EXPECT_THAT(TakeTargets(), SizeIs(1));
  vault.AddFault(lost);
  EXPECT_THAT(LoadWith(Enrol("jwt")), Loads(stored));
}

TEST_F(LoginTest, ALoginThatNeverLeftIsRepeated) {
  const test_support::ReservedPort dead;
  EXPECT_THAT(LoadWith(With(Enrol("approle"),
                            {{"VAULT_ADDR", dead.Url("https")}, {"VAULT_MAX_RETRIES", "2"}})),
              FailsWith(ErrorKind::kUnavailable, "3 attempts"));
}

TEST_F(LoginTest, AFileThatIsRotatedDuringTheRetriesIsReadAgain) {
  const Env token = {{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Path("credential")}};
  for (const Env& env : {token, Enrol("jwt"), Enrol("approle")}) {
    folder.Write("credential", "old");
    vault.AddFault({.status = 503, .times = 2});
    // The file is empty for the first retry, as it is halfway through a rewrite.
    std::deque<std::string> contents = {
        "", env == token ? mock_vault::Server::kRootToken : "marked\\credential"};
    clock.on_sleep = [&] {
      folder.Write("credential", contents.at(0));
      contents.pop_front();
    };
    EXPECT_THAT(LoadWith(env), Loads(stored));
  }
}

TEST_F(LoginTest, AClientCertificateThatIsRotatedDuringTheRetriesIsReadAgain) {
  const Env env = Enrol("cert");
  const mock_vault::KeyPair old = vault.ca().Issue("old");
  folder.Write("cert.pem", old.certificate_pem);
  folder.Write("key.pem", old.key_pem);
  vault.AddFault({.status = 429});
  clock.on_sleep = [&] { Enrol("cert"); };
  EXPECT_THAT(LoadWith(env), Loads(stored));
}

TEST_F(LoginTest, AnEchoedCredentialIsRedacted) {
  vault.AddFault(
      {.status = 400, .body = R"({"errors":["no marked\\credential for nccl-\"role\""]})"});
  EXPECT_THAT(LoadWith(Enrol("approle")),
              FailsWith(ErrorKind::kLoginRefused, "\"no [redacted] for [redacted]\""));
}

TEST_F(LoginTest, AnAnswerWithoutAUsableTokenIsAFailure) {
  const Env env = Enrol("jwt");
  vault.AddFault({.body = R"({"auth":{"client_token":"","mfa_requirement":{}}})"});
  EXPECT_THAT(LoadWith(env), FailsWith(ErrorKind::kLoginRefused, "second factor"));
  vault.AddFault({.body = R"({"auth":{"client_token":"a\r\nX-Injected: 1"}})"});
  EXPECT_THAT(LoadWith(env), FailsWith(ErrorKind::kBadReply, "not what was asked for"));
  EXPECT_EQ(progress.phase, Phase::kCredential);
}

TEST_F(LoginTest, ALoginFollowsAStandbysRedirect) {
  const Env env = Enrol("approle", {.batch = true});
  mock_vault::Server standby({.tls = false});
  for (const char* path : {"/v1/auth/approle/login", "/v1/secret/data/nccl"}) {
    standby.AddFault({.status = 307, .headers = {{"Location", vault.address() + path}}});
  }
  EXPECT_THAT(LoadWith(With(env, {{"VAULT_ADDR", standby.address()}})), Loads(stored));
}

TEST_F(LoginTest, ABadCredentialFileSpendsNoLogin) {
  const Env env = Enrol("approle");
  ASSERT_EQ(mkfifo(folder.Path("fifo").c_str(), 0600), 0);
  const std::map<std::string, std::string> cases = {
      {folder.Path("none"), "still missing"},
      {folder.Write("empty", ""), "still empty"},
      {folder.Write("huge", std::string(1 << 20, 'x')), "larger than"},
      {folder.Write("binary", "\177ELF\2\1"), "binary"},
      {folder.Path("fifo"), "FIFO"},
      {folder.path(), "folder"}};
  for (const auto& [path, cause] : cases) {
    EXPECT_THAT(LoadWith(With(env, {{"NCCL_ENV_VAULT_CREDENTIAL_FILE", path}})),
                FailsWith(ErrorKind::kCredential, cause));
  }
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(LoginTest, AnOversizedTokenIsNotSent) {
  EXPECT_THAT(LoadWith({{"VAULT_TOKEN", std::string(65537, 'x')}}),
              FailsWith(ErrorKind::kCredential, "VAULT_TOKEN is larger than 65536 bytes"));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(LoginTest, EachMethodNamesTheSettingThatItLacks) {
  const std::map<std::string, std::string> cases = {{"kubernetes", "NCCL_ENV_VAULT_ROLE"},
                                                    {"approle", "NCCL_ENV_VAULT_ROLE"},
                                                    {"jwt", "NCCL_ENV_VAULT_CREDENTIAL_FILE"},
                                                    {"cert", "VAULT_CLIENT_CERT"},
                                                    {"ldap", "NCCL_ENV_VAULT_AUTH is not one of"}};
  for (const auto& [method, cause] : cases) {
    EXPECT_THAT(LoadWith({{"NCCL_ENV_VAULT_AUTH", method}}),
                FailsWith(ErrorKind::kSettings, cause));
  }
}

}  // namespace
}  // namespace env_vault
