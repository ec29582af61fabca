#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class PromptTest : public CliTest {
 protected:
  ~PromptTest() override { close(terminal_); }

  // Runs a script whose controlling terminal is a new pseudo-terminal, until it asks.
  void Start(const std::string& script = R"(exec "$0" apply "$FILE")", const Env& changes = {}) {
    char name[64];
    ASSERT_EQ(unlockpt(terminal_), 0);
    ASSERT_EQ(ptsname_r(terminal_, name, sizeof(name)), 0);
    screen_.clear();
    const Env env =
        With({{"TTY", name}, {"FILE", folder.Write("site.conf", "NCCL_ALGO=Tree\n")}}, changes);
    apply_.emplace(std::vector<std::string>{"setsid", "-w", "sh", "-c",
                                            R"(exec <>"$TTY" >&0 2>&0; )" + script, kCommand},
                   CommandEnv(env));
    ASSERT_TRUE(WaitUntil([&] { return Screen().ends_with("[y/N] "); })) << Screen();
  }

  const std::string& Screen() {
    for (char byte = 0; read(terminal_, &byte, 1) == 1;) screen_ += byte;
    return screen_;
  }

  // Gives the exit status.
  int Type(const std::string& keys) {
    EXPECT_EQ(write(terminal_, keys.data(), keys.size()), std::ssize(keys));
    return apply_.value().Wait().status;
  }

 private:
  int terminal_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  std::string screen_;
  std::optional<Process> apply_;
};

TEST_F(PromptTest, ShowsTheDifferenceInColourAndWritesOnYes) {
  Start();
  EXPECT_THAT(Screen(), HasSubstr("\x1b[31m-NCCL_ALGO=Ring\x1b[0m\r\n\x1b[32m+NCCL_ALGO=Tree\x1b["
                                  "0m\r\nWrite version 2 of secret/nccl?"));
  EXPECT_THAT(vault.requests(), SizeIs(1));
  EXPECT_EQ(Type("Y\n"), 0);
  EXPECT_THAT(Screen(), HasSubstr("wrote secret/nccl@2"));
}

TEST_F(PromptTest, AnythingElseWritesNothing) {
  vault.AddRole({.method = "approle",
                 .name = "writer",
                 .credential = "id",
                 .readable = {"secret/data/nccl"},
                 .may_write = true});
  for (const char* keys : {"\n", "no\n", "yes please\n", "y\x03", "\x04"}) {
    Start(R"(exec "$0" apply "$FILE")",
          {{"NCCL_ENV_VAULT_AUTH", "approle"},
           {"NCCL_ENV_VAULT_ROLE", "writer"},
           {"NCCL_ENV_VAULT_CREDENTIAL_FILE", folder.Write("id", "id")}});
    EXPECT_EQ(Type(keys), 1);
    EXPECT_THAT(Screen(), HasSubstr("nothing was written over secret/nccl@1"));
  }
  EXPECT_EQ(vault.LiveLoginTokens(), 0);
  EXPECT_THAT(Command({"pin"}), Prints("secret/nccl@1\n"));
}

TEST_F(PromptTest, AColleaguesWriteMeanwhileIsNotLost) {
  Start();
  vault.Put("secret/nccl", {{"NCCL_ALGO", "PAT"}});
  EXPECT_EQ(Type("y\n"), 1);
  EXPECT_THAT(Screen(),
              HasSubstr("meanwhile, to secret/nccl@2; run apply again; nothing was written"));
  EXPECT_THAT(Command({"env"}), Prints("export NCCL_ALGO='PAT'\n"));

  Start();
  vault.Delete("secret/nccl", 2);
  EXPECT_EQ(Type("y\n"), 1);
  EXPECT_THAT(Screen(), HasSubstr("meanwhile, to secret/nccl@2 (deleted)"));
}

TEST_F(PromptTest, AsksWhenTheFileIsAPipeAndWaitsPastTheDeadline) {
  Start(R"(cat "$FILE" | "$0" apply -)", {{"VAULT_CLIENT_TIMEOUT", "3s"}});
  std::this_thread::sleep_for(std::chrono::seconds(3));
  EXPECT_EQ(Type("yes\n"), 0) << Screen();
}

}  // namespace
}  // namespace test_support
