// Every token, credential and value here holds a mark, which must show up nowhere.

#include <filesystem>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

constexpr char kMark[] = "MARKED";
constexpr char kMarkedValue[] = "a value that is long enough to outlast free(): MARKED-VALUE";

class LeakTest : public CliTest {
 protected:
  struct Path {
    std::string says;  // Proves that the path was taken.
    Env env;
    std::optional<Fault> fault;
  };

  LeakTest() {
    vault.Put("secret/nccl", {{"NCCL_ALGO", kMarkedValue}, {"NCCL_BUFFSIZE", kMarkedValue}});
    vault.AddRole({.method = "approle",
                   .name = "role-MARKED",
                   .credential = secret_id,
                   .readable = {"secret/data/*"}});
  }

  std::vector<Path> Paths() {
    const auto secret = [&](const std::string& name, const std::string& json) {
      vault.PutRaw("secret/" + name, json);
      return Env{{"NCCL_ENV_VAULT_PATH", "secret/nccl,secret/" + name}};
    };
    const Env token = {{"VAULT_TOKEN", "s.MARKED-TOKEN"}};
    const auto echo = [](int status, const std::string& text) {
      return Fault{.status = status, .body = R"({"errors":["echo )" + text + "\"]}"};
    };
    const auto redirect = [](const std::string& to) {
      return Fault{.status = 307, .headers = {{"Location", to}}};
    };
    const std::string half = R"({"data":{"data":{"A":"MARKED)";
    return {
        {"2 entries",
         With(login, {{"NCCL_ALGO", "MARKED too"}, {"NCCL_ENV_VAULT_EXPORT", "NCCL_*"}})},
        {"is not a setting", {{"NCCL_ENV_VAULT_TOKEN", kMark}}},
        {"not a duration", {{"VAULT_CLIENT_TIMEOUT", kMark}}},
        {"password", {{"VAULT_ADDR", "https://user:MARKED@127.0.0.1"}}},
        {"VAULT_PROXY_ADDR", {{"VAULT_PROXY_ADDR", "odd://user:MARKED@127.0.0.1:1"}}},
        {"still missing",
         {{"NCCL_ENV_VAULT_TOKEN_FILE", "hvs.MARKED"}, {"VAULT_CLIENT_TIMEOUT", "1ms"}}},
        {"white space", {{"VAULT_TOKEN", "MARKED MARKED"}}},
        {"wrapped", {{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Write("sink", R"({"token":"MARKED"})")}}},
        {"no PEM", {{"VAULT_CACERT", folder.Write("ca", kMark)}}},
        {"no PEM",
         {{"VAULT_CLIENT_CERT", folder.Path("ca")}, {"VAULT_CLIENT_KEY", folder.Path("ca")}}},
        {"not trusted",
         With(token,
              {{"VAULT_CACERT", folder.Write("other", mock_vault::CertificateAuthority().pem())}})},
        {"invalid token", token},
        {"echo", token, echo(403, "s.MARKED-TOKEN")},
        {"echo", token, echo(503, "MARKED-TOKEN")},
        {"echo", login, echo(400, secret_id + " role-MARKED")},
        {"echo", {}, echo(400, "hvs.MARKED eyJMARKED")},
        {"not followed", token, redirect("http://127.0.0.1:1/?token=s.MARKED-TOKEN")},
        {"another page", token, redirect("/login?token=s.MARKED-TOKEN")},
        {"quotes", {{"VAULT_TOKEN", "\"MARKED\""}}},
        {"is damaged", {{"NCCL_ENV_VAULT_HANDOVER", kMark}}},
        {"2 entries", {{"ENV_VAULT_HANDOVER_KEY", secret_id}}},
        {"no extra header", {{"VAULT_HEADERS", R"({"MARKED MARKED": "MARKED"})"}}},
        {"echo", {{"VAULT_HEADERS", R"({"Access": "MARKED-HEADER"})"}}, echo(403, "MARKED-HEADER")},
        {"control group", {}, Fault{.body = R"({"wrap_info":{"token":"MARKED"}})"}},
        {"ends too soon", {}, Fault{.body = half}},
        {"cut off",
         {},
         Fault{.kind = Fault::kCutOff, .body = half + "\"}}}", .sent_bytes = half.size()}},
        {"larger than", {}, Fault{.kind = Fault::kEndless, .body = half}},
        {"HTML", {}, Fault{.body = "<p>MARKED"}},
        {"an array", secret("array", R"({"A":["MARKED"]})")},
        {"an object", secret("object", R"({"A":{"MARKED":"MARKED"}})")},
        {"NUL", secret("nul", R"({"A":"MARKED\u0000"})")},
        {"UTF-8", secret("binary", "{\"A\":\"MARKED\xff\"}")},
        {"bytes long", secret("long", R"({"A":"MARKED)" + std::string(4095, 'v') + "\"}")},
        {"not valid JSON", secret("broken", R"({"A":"MARKED" MARKED})")},
    };
  }

  const std::string secret_id = "a-secret-id-that-is-long-enough-to-outlast-free-MARKED-ID";
  const Env login = {{"NCCL_ENV_VAULT_AUTH", "approle"},
                     {"NCCL_ENV_VAULT_ROLE", "role-MARKED"},
                     {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("secret-id", secret_id)}};
};

TEST_F(LeakTest, NoPathPrintsOrStoresAMark) {
  for (const Path& path : Paths()) {
    for (const std::vector<std::string>& command : {PluginCommand({}), {kCommand, "check"}}) {
      const TempDir cache;
      vault.ClearFaults();
      if (path.fault) vault.AddFault(*path.fault);
      const Env env = {{"NCCL_DEBUG", "INFO"},
                       {"VAULT_MAX_RETRIES", "0"},
                       {"NCCL_ENV_VAULT_CACHE_DIR", cache.path()}};
      const Finished run = RunProcess(command, CommandEnv(With(env, path.env)));
      EXPECT_THAT(run.out + run.err, AllOf(HasSubstr(path.says), Not(HasSubstr(kMark))));
      for (const auto& file : std::filesystem::directory_iterator(cache.path())) {
        EXPECT_THAT(file.path().string() + ReadWholeFile(file.path()), Not(HasSubstr(kMark)));
      }
    }
  }
}

TEST_F(LeakTest, NoRecordHoldsAMark) {
  vault.Put("secret/nccl", {{"MY_KEY", kMarkedValue}, {"NCCL_SOCKET_MAGIC", kMarkedValue}});
  const Env env = {{"NCCL_ENV_VAULT_REPORT", folder.Path("records")},
                   {"VAULT_MAX_RETRIES", "0"},
                   {"NCCL_SOCKET_MAGIC", kMark},
                   {"MY_KEY", kMark},
                   {"NCCL_NO_PARAMETER", kMark}};
  const std::vector<Path> paths = Paths();
  for (Path path : paths) {
    vault.ClearFaults();
    if (path.fault) vault.AddFault(*path.fault);
    path.env.erase("NCCL_ALGO");  // Its value is public.
    RunPlugin(CommandEnv(With(env, path.env)));
  }
  vault.Put("secret/nccl", {{"VAULT_TOKEN", kMark}, {"NCCL_ENV_VAULT_ROLE", kMark}});
  RunPlugin(CommandEnv(With(env, With(login, {{"VAULT_TOKEN", kMark}}))));
  const std::string records = Shell(R"(cat "$NCCL_ENV_VAULT_REPORT"/*)", env).out;
  EXPECT_EQ(CountLines(records), 2 * (std::ssize(paths) + 1));
  EXPECT_THAT(records, AllOf(HasSubstr("MY_KEY"), HasSubstr("echo"), Not(HasSubstr(kMark))));
}

TEST_F(LeakTest, ThePackagesLibrariesWipeAllThatTheyFree) {
  const Finished host = RunProcess({BUILD_DIR "/bin/wiping-host"}, JobEnv(login));
  ASSERT_EQ(host.status, 0) << host.err;
  EXPECT_GT(std::stol(host.out), 1000);
}

#ifndef ENV_VAULT_SANITIZED  // A sanitized process writes no core.
// A read from the cache runs all our code that handles values and none of libcurl's.
TEST_F(LeakTest, ACoreHoldsNoneOfOurCopies) {
  const Env env = With(login, {{"NCCL_ENV_VAULT_CACHE_DIR", folder.Path("cache")},
                               {"NCCL_ENV_VAULT_EXPORT", "none"}});
  ASSERT_THAT(RunPlugin(JobEnv(env), {"NCCL_ALGO"}).values, SizeIs(1));
  const std::optional<std::string> core = CoreAfterInit(kPlugin, JobEnv(env));
  if (!core) GTEST_SKIP() << "this machine does not write core files to the working folder";
  EXPECT_EQ(core->find("MARKED-VALUE"), std::string::npos);
  EXPECT_EQ(core->find("MARKED-ID"), std::string::npos);
  // The search can find: an exported value is in the environment.
  const Env exporting = With(env, {{"NCCL_ENV_VAULT_EXPORT", "NCCL_ALGO"}});
  EXPECT_NE(CoreAfterInit(kPlugin, JobEnv(exporting)).value().find("MARKED-VALUE"),
            std::string::npos);
}
#endif

}  // namespace
}  // namespace test_support
