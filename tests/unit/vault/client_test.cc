#include "vault/client.h"

#include <set>

#include "support/fakes.h"
#include "vault/route.h"

namespace env_vault {
namespace {

// Answers from a script whose last step repeats. A step without a status hangs.
class ScriptedTransport final : public Transport {
 public:
  explicit ScriptedTransport(FakeClock& clock) : clock_(clock) {}

  Result<HttpResponse, TransferError> Send(const HttpRequest& request) override {
    const HttpResponse& step = script.at(std::min(origins.size(), script.size() - 1));
    origins.push_back(request.url.Origin());
    times.push_back(clock_.now);
    const bool connects = step.status != kUnreachable;
    const Duration limit = connects ? request.timeout : request.connect_timeout;
    const bool replies = step.status > 0 && delay <= limit;
    clock_.now += replies ? delay : limit;
    if (replies) return step;
    return TransferError{TransferError::kTimeOut, "hung", connects};
  }

  static constexpr int kUnreachable = -1;
  std::vector<HttpResponse> script;
  Duration delay{};
  std::vector<std::string> origins;
  std::vector<Duration> times;

 private:
  FakeClock& clock_;
};

class ClientTest : public testing::Test {
 protected:
  Result<Reply> Get(std::vector<HttpResponse> script, const Env& env = {}) {
    return NewClient(std::move(script), env).Get("x");
  }
  Result<Reply> LogIn(std::vector<HttpResponse> script, bool spends) {
    return NewClient(std::move(script), {})
        .LogIn(
            "x", [] { return Json::Object(); }, spends);
  }
  Client NewClient(std::vector<HttpResponse> script, const Env& env) {
    transport.script = std::move(script);
    transport.origins.clear();
    transport.times.clear();
    clock.now = 0s;
    settings = *SettingsFrom(With({{"VAULT_ADDR", "https://lb:1"}}, env));
    return {transport,
            *ParseAddress(settings.connection),
            "",
            settings.connection,
            Deadline(clock, settings.timeout),
            tracker,
            token};
  }
  static HttpResponse RedirectTo(const std::string& location) {
    return {.status = 307, .location = location};
  }

  const HttpResponse fine = {.status = 200};
  const HttpResponse hang = {};
  const HttpResponse unreachable = {.status = ScriptedTransport::kUnreachable};
  Settings settings;
  FakeClock clock;
  ScriptedTransport transport{clock};
  Tracker tracker;
  Credential token;
};

TEST_F(ClientTest, PausesDoubleUpToFourSeconds) {
  EXPECT_THAT(Get({{.status = 503}}, {{"VAULT_CLIENT_TIMEOUT", "1h"}, {"VAULT_MAX_RETRIES", "9"}}),
              FailsWith(ErrorKind::kUnavailable, "10 attempts"));
  Duration longest = 125ms;
  for (size_t i = 1; i < transport.times.size(); ++i) {
    EXPECT_THAT(transport.times[i] - transport.times[i - 1],
                AllOf(testing::Ge(longest / 2), testing::Le(longest)));
    longest = std::min<Duration>(2 * longest, 4s);
  }
}

TEST_F(ClientTest, RanksDoNotComeBackTogether) {
  std::set<Duration> returns;
  for (int rank = 0; rank < 20; ++rank) {
    ASSERT_THAT(Get({{.status = 429, .retry_after = 7s}, fine}), Succeeds());
    EXPECT_THAT(transport.times[1], AllOf(testing::Gt(7s), testing::Lt(8s)));
    returns.insert(transport.times[1]);
  }
  EXPECT_GT(returns.size(), 15U);
}

TEST_F(ClientTest, ARetryAfterBeyondTheDeadlineFailsAtOnce) {
  EXPECT_THAT(Get({{.status = 429, .retry_after = 31s}}),
              FailsWith(ErrorKind::kUnavailable, "Retry-After asks for 31 s"));
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(ClientTest, AHungAttemptLeavesTimeForOthers) {
  EXPECT_THAT(Get({hang, hang, fine}), Succeeds());
  const HttpResponse busy = {.status = 503};
  EXPECT_THAT(Get({busy, busy, busy, hang, busy, hang, fine}), Succeeds());
  EXPECT_THAT(Get({hang}), FailsWith(ErrorKind::kUnavailable, "hung"));
  EXPECT_EQ(clock.now, 30s);
  EXPECT_THAT(Get({hang}, {{"VAULT_MAX_RETRIES", "0"}}), Not(Succeeds()));
  EXPECT_EQ(clock.now, 30s) << "the only attempt gets all the time";
}

TEST_F(ClientTest, AReplyWithinTwoThirdsOfTheDeadlineIsWaitedFor) {
  for (const Duration delay : {16s, 20s}) {
    transport.delay = delay;
    EXPECT_THAT(Get({fine}), Succeeds());
    EXPECT_THAT(transport.times, SizeIs(1));
  }
}

TEST_F(ClientTest, ALoginThatMayHaveArrivedGetsAllTheTime) {
  transport.delay = 29s;
  for (const bool spends : {true, false}) {
    EXPECT_THAT(LogIn({fine}, spends), Succeeds());
    EXPECT_THAT(transport.times, SizeIs(1));
  }
}

TEST_F(ClientTest, ALoginThatSpendsIsRepeatedOnlyIfItCannotHave) {
  const HttpResponse sealed = {.status = 503,
                               .body = WipedText(R"({"errors":["Vault is sealed"]})")};
  const HttpResponse failing = {.status = 500,
                                .body = WipedText(R"({"errors":["no active node"]})")};
  EXPECT_THAT(LogIn({unreachable,
                     sealed,
                     failing,
                     {.status = 503},
                     RedirectTo("https://dead:2/v1/x"),
                     unreachable,
                     fine},
                    true),
              Succeeds());
  for (const HttpResponse& lost : {hang, {.status = 502}, {.status = 504}}) {
    EXPECT_THAT(LogIn({lost, fine}, true), FailsWith(ErrorKind::kLoginLost, "start the job again"));
    EXPECT_THAT(transport.times, SizeIs(1));
  }
  EXPECT_THAT(LogIn({{.status = 504}, fine}, false), Succeeds());
}

TEST_F(ClientTest, AnActiveNodeThatIsDownCostsAQuarterOfTheTime) {
  EXPECT_THAT(Get({RedirectTo("https://dead:2/v1/x"), unreachable, fine}), Succeeds());
  EXPECT_LT(clock.now, 8s);
}

TEST_F(ClientTest, ARedirectIsFollowedOnlyToTheSameRequest) {
  for (const char* location : {"https://sso/login", "/login?next=/v1/x", "https://sso/login/v1/x",
                               "https://lb:1/v1/x?sso=1", "/v1/x/", "/v1/y", "/ui/"}) {
    EXPECT_THAT(Get({RedirectTo(location), fine}),
                FailsWith(ErrorKind::kConnection, "another page"))
        << location;
    EXPECT_THAT(LogIn({RedirectTo(location), fine}, true),
                FailsWith(ErrorKind::kConnection, "before /v1, in VAULT_ADDR"))
        << location;
    EXPECT_THAT(transport.origins, SizeIs(1));
  }
  const Env prefixed = {{"VAULT_ADDR", "https://lb:1/team"}};
  for (const char* location :
       {"https://active:2/v1/a%20b@c?version=1", "/team/v1/a%20b%40c?version=1"}) {
    EXPECT_THAT(NewClient({RedirectTo(location), fine}, prefixed).Get("a b@c", "?version=1"),
                Succeeds())
        << location;
  }
}

TEST_F(ClientTest, TheLastRealAnswerIsReported) {
  const HttpResponse sealed = {.status = 503,
                               .body = WipedText(R"({"errors":["Vault is sealed"]})")};
  EXPECT_THAT(Get({hang, hang, sealed, hang}), FailsWith(ErrorKind::kUnavailable, "sealed"));
}

TEST_F(ClientTest, ARetryStartsAgainFromTheAddress) {
  EXPECT_THAT(
      Get({RedirectTo("https://dead:2/v1/x"), hang, RedirectTo("https://new:3/v1/x"), fine}),
      Succeeds());
  EXPECT_THAT(transport.origins,
              ElementsAre("https://lb:1", "https://dead:2", "https://lb:1", "https://new:3"));
}

TEST_F(ClientTest, ARedirectLoopEnds) {
  EXPECT_THAT(Get({RedirectTo("/v1/x")}), FailsWith(ErrorKind::kUnavailable, "in a loop"));
  EXPECT_LE(clock.now, 30s);
}

TEST_F(ClientTest, ARedirectNeverWeakensTheTransport) {
  const Env allowed = {{"NCCL_ENV_VAULT_ALLOW_HTTP", "1"}};
  const Env plain = {{"VAULT_ADDR", "http://127.0.0.1:1"}};
  for (const Env& env : {Env(), allowed, plain}) {
    EXPECT_THAT(Get({RedirectTo("http://other:2/v1/x"), fine}, env),
                FailsWith(ErrorKind::kConnection, "not followed"));
    EXPECT_THAT(transport.origins, SizeIs(1));
  }
  EXPECT_THAT(Get({RedirectTo("http://127.0.0.1:2/"), fine}), Not(Succeeds()));
  EXPECT_THAT(Get({RedirectTo("http://other:2/v1/x"), fine}, With(plain, allowed)), Succeeds());
  for (const char* location : {"", "file:///etc/passwd", "//other/v1/x", "https://a:b@other/"}) {
    EXPECT_THAT(Get({RedirectTo(location), fine}), FailsWith(ErrorKind::kConnection, "Location"));
  }
}

TEST_F(ClientTest, RedirectsCanBeTurnedOff) {
  EXPECT_THAT(Get({RedirectTo("https://active:2/"), fine}, {{"VAULT_DISABLE_REDIRECTS", "true"}}),
              FailsWith(ErrorKind::kConnection, "VAULT_DISABLE_REDIRECTS"));
}

}  // namespace
}  // namespace env_vault
