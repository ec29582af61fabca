// What only the mock does: faults, its clock, its log, and its program.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "mock-vault/server.h"
#include "real/support/flat_json.h"
#include "real/support/http_client.h"
#include "support/process.h"

namespace test_support::mock_only {

using namespace std::chrono_literals;
using mock_vault::Fault;
using mock_vault::Server;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kProgram[] = BUILD_DIR "/bin/mock-vault";

HttpRequest ReadOf(const Server& server, const std::string& token = Server::kRootToken) {
  return {.url = server.address() + "/v1/secret/data/x?version=0",
          .headers = {"X-Vault-Token: " + token},
          .ca_file = server.ca_file()};
}

TEST(MockVault, MeetsFaultsInOrderAndLogsEachRequest) {
  Server server({.tls = false});
  server.PutRaw("secret/x", "{not json");
  server.AddFault({.status = 429, .body = "slow", .headers = {{"Retry-After", "1"}}, .times = 2});
  server.AddFault({.kind = Fault::kPass});
  server.AddFault({.kind = Fault::kCutOff, .body = "abcdef", .sent_bytes = 3});
  server.AddFault({.status = 500, .times = Fault::kAlways});

  EXPECT_EQ(SendHttp(ReadOf(server)).headers["retry-after"], "1");
  EXPECT_EQ(SendHttp(ReadOf(server)).body, "slow");
  EXPECT_THAT(SendHttp(ReadOf(server)).body, HasSubstr(R"("data":{not json,)"));
  const HttpReply cut = SendHttp(ReadOf(server));
  EXPECT_EQ(cut.body, "abc");
  EXPECT_THAT(cut.error, HasSubstr("partial"));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(SendHttp(ReadOf(server)).status, 500);
  server.ClearFaults();
  server.ClearRequests();
  EXPECT_EQ(SendHttp(ReadOf(server)).status, 200);

  const auto requests = server.requests();
  ASSERT_EQ(requests.size(), 1U);
  EXPECT_EQ(requests[0].method + " " + requests[0].target, "GET /v1/secret/data/x?version=0");
  EXPECT_EQ(requests[0].headers.at("x-vault-token"), Server::kRootToken);
}

TEST(MockVault, EndsRepliesThatNeverEndWhenItStops) {
  auto server = std::make_unique<Server>();
  server->AddFault({.kind = Fault::kEndless, .body = "start"});
  const HttpReply endless = SendHttp(ReadOf(*server));
  EXPECT_EQ(endless.body.substr(0, 7), "start  ");
  EXPECT_GT(endless.body.size(), 16U << 20);

  server->AddFault({.kind = Fault::kHang, .times = 20});
  server->AddFault({.kind = Fault::kDrip});
  std::vector<std::future<HttpReply>> replies(21);
  for (auto& reply : replies) reply = std::async(std::launch::async, SendHttp, ReadOf(*server));
  ASSERT_TRUE(WaitUntil([&] { return server->requests().size() == 22; }));
  EXPECT_EQ(SendHttp(ReadOf(*server)).status, 404);
  for (auto& reply : replies) EXPECT_EQ(reply.wait_for(0s), std::future_status::timeout);
  server.reset();
  for (auto& reply : replies) EXPECT_THAT(reply.get().error, HasSubstr("partial"));
}

TEST(MockVault, IsTrustedOnlyByItsOwnCaAndNames) {
  const Server server;
  const Server misnamed({.names = {"vault.example"}});
  HttpRequest other_ca = ReadOf(server);
  other_ca.ca_file = misnamed.ca_file();
  EXPECT_THAT(SendHttp(other_ca).error, HasSubstr("certificate"));
  EXPECT_THAT(SendHttp(ReadOf(misnamed)).error, HasSubstr("certificate"));
  EXPECT_THROW(Server({.port = server.port()}), std::runtime_error);
}

TEST(MockVault, MovesItsClock) {
  Server server;
  const std::string token = server.CreateToken({.readable = {"*"}, .ttl = 1h});
  const std::chrono::sys_days day = std::chrono::year(2100) / 1 / 1;
  server.SetClockOffset(day + 12h - std::chrono::system_clock::now());
  server.Put("secret/x", {});
  HttpReply reply = SendHttp(ReadOf(server));
  EXPECT_THAT(reply.headers["date"], StartsWith("Fri, 01 Jan 2100 12:"));
  EXPECT_THAT(FlattenJson(reply.body)["data.metadata.created_time"], StartsWith("2100-01-01T12:"));
  EXPECT_EQ(SendHttp(ReadOf(server, token)).status, 403);
}

TEST(MockVaultProgram, ServesAFileUntilSignalledAndCleansUp) {
  for (const int stop : {SIGTERM, SIGINT}) {
    const TempDir folder;
    const std::string awkward = folder.Path("it's $here");
    const std::string secret = folder.Write("x.json", R"({"A":"b"})");
    std::filesystem::create_directory(awkward);
    Process program({kProgram, "--put", "secret/x=" + secret, "--env-file", folder.Path("env")},
                    {{"TMPDIR", awkward}});
    ASSERT_TRUE(WaitUntil([&] { return std::filesystem::exists(folder.Path("env")); }));
    const auto exported = [&](const char* name) {
      return RunProcess({"sh", "-c", R"sh(. "$0" && printf %s "$(printenv "$1")")sh",
                         folder.Path("env"), name})
          .out;
    };
    const HttpReply reply = SendHttp({.url = exported("VAULT_ADDR") + "/v1/secret/data/x",
                                      .headers = {"X-Vault-Token: " + exported("VAULT_TOKEN")},
                                      .ca_file = exported("VAULT_CACERT")});
    EXPECT_THAT(reply.body, HasSubstr(R"({"A":"b"})")) << reply.error;
    program.Signal(stop);
    EXPECT_EQ(program.Wait().status, 0);
    EXPECT_TRUE(std::filesystem::is_empty(awkward));
  }
}

TEST(MockVaultProgram, NamesTheCauseOfBadInput) {
  const TempDir folder;
  const std::map<std::string, std::string> causes = {
      {"secret/x", "PATH=FILE.json"},
      {"secret/x=missing.json", "missing.json is empty or cannot be read"},
      {"other/x=" + folder.Write("x.json", "{}"), "no mount holds other/x"}};
  for (const auto& [argument, cause] : causes) {
    const Finished run = RunProcess({kProgram, "--put", argument});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

}  // namespace test_support::mock_only
