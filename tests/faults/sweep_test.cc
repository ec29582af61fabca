// Whatever runs out or breaks off, a job gets the whole secret or a clean failure.

#include <sstream>

#include "host/host_fixture.h"
#include "support/canned_server.h"

namespace test_support {
namespace {

class SweepTest : public HostTest {
 protected:
  Finished Starve(const std::string& resource, const Env& changes = {}) const {
    // The CA goes by value, since the host may stop being the user who owns its file.
    const Env env = {{"VAULT_CACERT", ""},
                     {"VAULT_CACERT_BYTES", vault.ca().pem()},
                     {"VAULT_MAX_RETRIES", "0"},
                     {"NCCL_ENV_VAULT_REQUIRED", "1"}};
    Finished host =
        RunProcess({BUILD_DIR "/bin/starved-host", kPlugin, resource}, JobEnv(With(env, changes)));
    EXPECT_EQ(host.status, 0) << host.err;
    return host;
  }
};

// ThreadSanitizer's own operator new cannot be replaced at a bearable cost in time.
#ifndef __SANITIZE_THREAD__
// Thousands of loads outlast the usual limit under a sanitizer.
Finished RunSweep(const std::vector<std::string>& command, const Env& env) {
  return Process(command, env).Wait(std::chrono::minutes(5));
}

TEST_F(SweepTest, EachAllocationFailsInTurn) {
  mock_vault::Server plain({.tls = false});
  plain.Put("secret/job", {{"NCCL_ALGO", "Ring"}, {"MY_KEY", "private"}});
  plain.Put("secret/site", {{"FI_KEY", "long enough to be on the heap"}, {"NCCL_UNASKED", "1"}});
  plain.AddRole(
      {.method = "approle", .name = "role", .credential = "id", .readable = {"secret/data/*"}});
  const Finished host =
      RunSweep({BUILD_DIR "/bin/allocation-host"},
               JobEnv({{"VAULT_ADDR", plain.address()},
                       {"NCCL_DEBUG", "WARN"},
                       {"NCCL_ENV_VAULT_PATH", "secret/job@1,secret/site"},
                       {"NCCL_ENV_VAULT_AUTH", "approle"},
                       {"NCCL_ENV_VAULT_ROLE", "role"},
                       {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "id")},
                       {"NCCL_ENV_VAULT_CACHE_DIR", "cache"},
                       {"NCCL_ENV_VAULT_REPORT", "records"},
                       {"NCCL_ENV_VAULT_EXPORT", "FI_*"}}));
  ASSERT_EQ(host.status, 0) << host.err;
  int cold = 0;
  int warm = 0;
  std::istringstream(host.out) >> cold >> warm;
  std::cout << "allocations: " << cold << " on a cold cache, " << warm << " on a warm one\n";
  EXPECT_GT(cold, warm);
  EXPECT_GT(warm, 50);
}

TEST_F(SweepTest, EachAllocationAfterAHandOverFailsInTurn) {
  vault.Put(
      "secret/nccl",
      {{"NCCL_ALGO", "Ring"}, {"MY_KEY", "private"}, {"FI_KEY", "long enough to be on the heap"}});
  const std::string bin = BUILD_DIR "/bin/";
  const Finished host = RunSweep(
      {bin + "nccl-vault", "exec", "--plugin", "--", bin + "allocation-host"},
      JobEnv({{"NCCL_DEBUG", "WARN"},
              {"NCCL_ALGO", "Tree"},
              {"NCCL_CONF_FILE", folder.Write("conf", "NCCL_ENV_VAULT_FACTS=tag:node\n")}}));
  ASSERT_EQ(host.status, 0) << host.err;
  EXPECT_GT(std::stoi(host.out), 50);
  EXPECT_THAT(vault.requests(), SizeIs(1));
}
#endif

// The sanitizers need descriptors and threads of their own, and defer signals.
#ifndef ENV_VAULT_SANITIZED
TEST_F(SweepTest, DescriptorsRunOutAtEachStep) {
  const Finished host = Starve("descriptors", {{"VAULT_CACERT", vault.ca_file()},
                                               {"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")},
                                               {"NCCL_ENV_VAULT_CACHE_TTL", "0"}});
  EXPECT_THAT(host.out, testing::MatchesRegex("(failed\n)+((served|failed)\n)*served\n"));
  std::istringstream lines(host.err);
  for (std::string line; std::getline(lines, line);)
    EXPECT_THAT(line, HasSubstr("Too many open files"));
}

TEST_F(SweepTest, NoThreadIsACleanFailure) {
  const Finished host = Starve("threads");
  EXPECT_EQ(host.out, "failed\n");
  EXPECT_THAT(host.err, HasSubstr("cannot start a thread"));
}

TEST_F(SweepTest, AddressSpaceRunsOutAtEachSize) {
  const Finished host = Starve("address-space");
  EXPECT_THAT(host.out, testing::MatchesRegex("(failed\n)+(served\n)+"));
  EXPECT_THAT(host.err, HasSubstr("limits on processes and memory"));
}

TEST_F(SweepTest, NoLockableMemoryIsNoFailure) {
  EXPECT_EQ(Starve("locked-memory").out, "served\n");
}

TEST_F(SweepTest, SignalsArriveAllThroughInit) {
  vault.AddFault({.kind = Fault::kPass, .delay = std::chrono::milliseconds(500)});
  EXPECT_THAT(Starve("signals", {{"NCCL_ENV_VAULT_REPORT", folder.path()}}).out,
              testing::MatchesRegex("(served\n){10}"));
}
#endif

TEST_F(SweepTest, TheReplyIsCutAtEachByte) {
  const std::string body = R"({"data":{"A":"marked","B":"marked\u0026"}})";  // 0x2a bytes.
  for (const std::string& rest :
       {"Content-Length: 42\r\n\r\n" + body, "\r\n" + body,
        "Transfer-Encoding: chunked\r\n\r\n2a\r\n" + body + "\r\n0\r\n\r\n"}) {
    const std::string reply = "HTTP/1.1 200 OK\r\n" + rest;
    const CannedServer server(
        [&](size_t earlier_clients) { return reply.substr(0, earlier_clients); });
    std::vector<std::string> steps;
    for (size_t bytes = 0; bytes <= reply.size(); ++bytes) {
      steps.insert(steps.end(), {"init", "get:A", "get:B", "finalize"});
    }
    const Finished host = RunSteps(steps, {{"VAULT_ADDR", "http://" + server.authority()},
                                           {"VAULT_MAX_RETRIES", "0"},
                                           {"NCCL_ENV_VAULT_KV_VERSION", "1"}});
    // libcurl may do without the last line end of a chunked reply, but never without the body.
    const auto failures = static_cast<size_t>(CountLines(host.err));
    EXPECT_THAT(failures, AllOf(testing::Gt(reply.rfind('}')), testing::Le(reply.size())));
    std::string expected;
    for (size_t bytes = 0; bytes <= reply.size(); ++bytes) {
      expected += bytes < failures ? "init 0\nunset \"A\"\nunset \"B\"\n"
                                   : "init 0\nvalue \"A\" \"marked\"\nvalue \"B\" \"marked&\"\n";
    }
    EXPECT_EQ(host.out, expected);
    EXPECT_THAT(host.err, Not(HasSubstr("marked")));
  }
}

}  // namespace
}  // namespace test_support
