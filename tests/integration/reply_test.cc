#include "integration/mock_fixture.h"
#include "support/canned_server.h"

namespace env_vault {
namespace {

using test_support::CannedServer;
using ReplyTest = MockTest;

TEST_F(ReplyTest, ABodyThatIsNotVaultsIsNamedAndNotQuoted) {
  const std::map<std::string, std::string> cases = {
      {"<html>marked</html>", "is HTML"},
      {"", "is empty"},
      {R"({"data":{"data":{"A":"marked)", "ends too soon"},
      {R"({"data":{}} marked)", "not valid JSON"},
      {R"(["marked"])", "not what was asked for"}};
  for (const auto& [body, cause] : cases) {
    vault.AddFault({.body = body});
    const Result<Snapshot> snapshot = LoadWith();
    ASSERT_THAT(snapshot, FailsWith(ErrorKind::kBadReply, cause));
    EXPECT_THAT(snapshot.error().message, Not(HasSubstr("marked")));
  }
}

TEST_F(ReplyTest, AnEndlessBodyIsCutShort) {
  vault.AddFault({.kind = Fault::kEndless});
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kBadReply, "larger than"));
}

TEST_F(ReplyTest, EndlessHeadersAreCutShort) {
  const CannedServer server("HTTP/1.1 200 OK\r\n", "Padding: " + std::string(1000, 'x') + "\r\n");
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", "http://" + server.authority()}}),
              FailsWith(ErrorKind::kBadReply, "head is larger than 131072"));
}

TEST_F(ReplyTest, SilenceIsRetriedAndAnotherProtocolIsNot) {
  const CannedServer other("SSH-2.0-OpenSSH\r\n");
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", "http://" + other.authority()}}),
              FailsWith(ErrorKind::kConnection, "check that this is Vault's API"));
  const CannedServer silent("");
  EXPECT_THAT(
      LoadWith({{"VAULT_ADDR", "http://" + silent.authority()}, {"VAULT_MAX_RETRIES", "1"}}),
      AllOf(FailsWith(ErrorKind::kUnavailable, "lost the connection"),
            FailsWith(ErrorKind::kUnavailable, "2 attempts")));
}

TEST_F(ReplyTest, ACutOffBodyIsRetried) {
  const Fault cut = {.kind = Fault::kCutOff, .body = R"({"data":{}})", .sent_bytes = 5};
  vault.AddFault(cut);
  EXPECT_THAT(LoadWith(), Loads(stored));
  vault.AddFault(cut);
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "0"}}),
              FailsWith(ErrorKind::kUnavailable, "cut off"));
}

TEST_F(ReplyTest, DrippingAndHangingEndAtTheDeadline) {
  for (const Fault::Kind kind : {Fault::kDrip, Fault::kHang}) {
    vault.ClearFaults();
    vault.AddFault({.kind = kind});
    EXPECT_THAT(LoadWith({{"VAULT_CLIENT_TIMEOUT", "300ms"}, {"VAULT_MAX_RETRIES", "0"}}),
                FailsWith(ErrorKind::kUnavailable, "no timely answer"));
  }
}

TEST_F(ReplyTest, ErrorTextIsRedactedEscapedAndBounded) {
  const std::string token = "s.0123456789abcdefghij";
  vault.AddFault({.status = 400,
                  .body = R"({"errors":["bad )" + token + R"( or hvs.agents-own \u001b[2J\r)" +
                          std::string(100000, 'x') + "\"]}"});
  const Result<Snapshot> snapshot = LoadWith({{"VAULT_TOKEN", token}});
  ASSERT_THAT(snapshot,
              FailsWith(ErrorKind::kBadReply, "bad [redacted] or [redacted] \\x1b[2J\\rx"));
  EXPECT_LT(snapshot.error().message.size(), 500U);
}

TEST_F(ReplyTest, OnlyPassingTroubleIsRetried) {
  for (const int status : {412, 429, 500, 502, 503, 504}) {
    vault.AddFault({.status = status, .times = 2});
    EXPECT_THAT(LoadWith(), Loads(stored)) << status;
    EXPECT_THAT(TakeTargets(), SizeIs(3)) << status;
  }
  for (const int status : {400, 401, 405, 501}) {
    vault.AddFault({.status = status});
    EXPECT_THAT(LoadWith(), Not(Succeeds())) << status;
    EXPECT_THAT(TakeTargets(), SizeIs(1)) << status;
  }
}

TEST_F(ReplyTest, RetryAfterIsObeyed) {
  vault.AddFault({.status = 429, .headers = {{"Retry-After", "7"}}});
  EXPECT_THAT(LoadWith(), Loads(stored));
  EXPECT_THAT(clock.now, AllOf(testing::Gt(7s), testing::Le(7125ms)));
}

TEST_F(ReplyTest, AnElectionIsNamed) {
  vault.AddFault({.status = 503, .body = R"({"errors":["no active Vault instance found"]})"});
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "0"}}),
              FailsWith(ErrorKind::kUnavailable, "check its quorum"));
}

TEST_F(ReplyTest, EachObstacleIsNamedAtOnce) {
  struct Case {
    int status;
    std::string body;
    std::string cause;
  };
  const std::vector<Case> cases = {
      {401, "<html>Sign in</html>", "a proxy in front of Vault refused"},
      {403, R"({"message":"Forbidden"})", "a proxy in front of Vault refused"},
      {403, "", "VAULT_HEADERS"},
      {400, R"({"errors":["path disabled in replication DR secondary mode"]})",
       "use the primary's address"},
      {200, R"({"request_id":"","data":null,"wrap_info":{"token":"t","ttl":86400}})",
       "control group"},
      {404, R"({"errors":["namespace not found"]})", "no such namespace; check VAULT_NAMESPACE"}};
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"}, {"NCCL_ENV_VAULT_ROLE", "role"}};
  for (const auto& [status, body, cause] : cases) {
    for (const Env& env : {Env(), login}) {
      vault.AddFault({.status = status, .body = body});
      EXPECT_THAT(PathsOf(LoadWith(env)),
                  AllOf(HasSubstr(cause), Not(HasSubstr("does not allow"))));
      EXPECT_THAT(TakeTargets(), SizeIs(1)) << body;
    }
  }
}

TEST_F(ReplyTest, ATokenThatVaultCannotPlaceIsNoOutage) {
  vault.AddFault(
      {.status = 500, .body = R"({"errors":["1 error occurred:\n\t* no namespace\n\n"]})"});
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kRefused, "another cluster's"));
  EXPECT_THAT(TakeTargets(), SizeIs(1));
}

TEST_F(ReplyTest, OpenBaosBareRefusalMayMeanADeadToken) {
  vault.AddFault({.status = 403, .body = R"({"errors":["permission denied"]})", .times = 2});
  const Env bao = {{"VAULT_ADDR", ""}, {"BAO_ADDR", vault.address()}, {"BAO_TOKEN", "s.dead"}};
  EXPECT_THAT(LoadWith(bao),
              FailsWith(ErrorKind::kRefused, "token from BAO_TOKEN is wrong or expired"));
  EXPECT_EQ(vault.requests().at(0).headers.at("x-vault-token"), "s.dead");
  EXPECT_EQ(progress.summaries[Phase::kCredential], "token from BAO_TOKEN");
}

TEST_F(ReplyTest, AnOutageDuringTheMountLookUpIsNoRefusal) {
  vault.AddFault({.status = 403, .body = R"({"errors":["permission denied"]})"});
  vault.AddFault({.status = 503});
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "0"}}),
              FailsWith(ErrorKind::kUndecided,
                        "after a failed read, Vault or a proxy in front of it answered HTTP 503"));
}

TEST_F(ReplyTest, ATokenThatComesAtTheDeadlineIsNotSent) {
  clock.on_sleep = [this] {
    clock.now = 30s;
    folder.Write("late", mock_vault::Server::kRootToken);
  };
  EXPECT_THAT(LoadWith({{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Path("late")}}),
              FailsWith(ErrorKind::kUnavailable, "no time was left"));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(ReplyTest, ASealedVaultIsTriedToTheDeadlineOrTheRetryLimit) {
  vault.SetSealed(true);
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "2"}}), FailsWith(ErrorKind::kUnavailable, "unseal"));
  EXPECT_THAT(TakeTargets(), SizeIs(3));
  clock.now = 0s;
  // The last attempt has only milliseconds of real time, so it may end in a time-out.
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kUnavailable, "gave up after"));
  EXPECT_THAT(clock.now, AllOf(testing::Gt(29s), testing::Le(30s)));
}

}  // namespace
}  // namespace env_vault
