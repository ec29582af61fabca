#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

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

TEST_F(ReplyTest, ASealedVaultIsTriedToTheDeadlineOrTheRetryLimit) {
  vault.SetSealed(true);
  EXPECT_THAT(LoadWith({{"VAULT_MAX_RETRIES", "2"}}), FailsWith(ErrorKind::kUnavailable, "unseal"));
  EXPECT_THAT(TakeTargets(), SizeIs(3));
  clock.now = 0s;
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kUnavailable, "sealed"));
  EXPECT_THAT(clock.now, AllOf(testing::Gt(29s), testing::Le(30s)));
}

}  // namespace
}  // namespace env_vault
