#include <sys/fsuid.h>
#include <sys/stat.h>

#include "support/fakes.h"
#include "vault/logins/login.h"

namespace env_vault {
namespace {

class CredentialTest : public testing::Test {
 protected:
  Result<Credential> Find(const Env& env) {
    AuthSettings settings = SettingsFrom(With({{"HOME", folder.path()}}, env))->auth;
    settings.injected_token_file = folder.Path("injected");
    return kTokenLogin.find_credential(settings, Deadline(clock, 30s), tracker);
  }
  Result<Credential> FindInFile(std::string_view content) {
    return Find({{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Write("file", content)}});
  }

  TempDir folder;
  FakeClock clock;
  Tracker tracker;
};

TEST_F(CredentialTest, TakesTheFirstSourceThatIsThere) {
  EXPECT_EQ(Find({})->text.view(), "");
  folder.Write(".vault-token", "home");
  EXPECT_EQ(Find({})->text.view(), "home");
  folder.Write("injected", "injected");
  EXPECT_EQ(Find({})->text.view(), "injected");
  Env env = {{"VAULT_TOKEN", "variable"}};
  EXPECT_EQ(Find(env)->text.view(), "variable");
  env["NCCL_ENV_VAULT_TOKEN_FILE"] = folder.Write("file", "file");
  EXPECT_EQ(Find(env)->text.view(), "file");
}

TEST_F(CredentialTest, ReadsATokenAsPeopleSaveIt) {
  for (const std::string& content :
       std::vector<std::string>{"hvs.a\n", "hvs.a\r\n\r\n", "\xef\xbb\xbfhvs.a", " hvs.a\t",
                                std::string("\xff\xfeh\0v\0s\0.\0a\0\r\0\n\0", 16)}) {
    EXPECT_EQ(FindInFile(content)->text.view(), "hvs.a");
  }
  EXPECT_EQ(Find({{"VAULT_TOKEN", "\xef\xbb\xbfhvs.a\r\n"}})->text.view(), "hvs.a");
}

TEST_F(CredentialTest, RejectsWhatIsNotABareTokenWithoutQuotingIt) {
  const std::map<std::string, std::string> cases = {
      {"marked\r\nX-Injected: 1", "white space"},
      {"\"marked\"", "has quotes around"},
      {"$(cat marked)", "unexpanded"},
      {std::string("marked\0\xff", 8), "binary"},
      {"marked" + std::string(64 << 10, 'x'), "larger than"},
      {R"({"token":"hvs.marked","ttl":300,"creation_path":"sys/wrapping/wrap"})", "wrapped"},
      {R"({"curve25519_public_key":"a","encrypted_payload":"marked"})", "encrypted"}};
  for (const auto& [content, cause] : cases) {
    const Result<Credential> found = FindInFile(content);
    ASSERT_THAT(found, FailsWith(ErrorKind::kCredential, cause));
    EXPECT_THAT(found.error().message,
                AllOf(HasSubstr("NCCL_ENV_VAULT_TOKEN_FILE"), Not(HasSubstr("marked"))));
  }
  EXPECT_THAT(Find({{"VAULT_TOKEN", "a\nb"}}), FailsWith(ErrorKind::kCredential, "VAULT_TOKEN"));
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(CredentialTest, DoesNotStepOverADefaultFileThatItCannotRead) {
  folder.Write(".vault-token", "home");
  ASSERT_EQ(mkfifo(folder.Path("injected").c_str(), 0600), 0);
  EXPECT_THAT(Find({}), FailsWith(ErrorKind::kCredential, folder.Path("injected")));
}

TEST_F(CredentialTest, AHomeThatCannotBeEnteredHasNoToken) {
  folder.Write("home/.vault-token", "home");
  ASSERT_EQ(chmod(folder.Path("home").c_str(), 0), 0);
  const int self = setfsuid(65534);  // Root may enter any folder. For others this does nothing.
  const Result<Credential> found = Find({{"HOME", folder.Path("home")}});
  setfsuid(self);
  chmod(folder.Path("home").c_str(), 0700);
  ASSERT_THAT(found, Succeeds());
  EXPECT_EQ(found->text.view(), "");
}

TEST_F(CredentialTest, WaitsForAFileThatIsLateOrBrieflyEmpty) {
  clock.on_sleep = [&] {
    if (clock.now > 1s) folder.Write("late", clock.now > 2s ? "hvs.late" : "");
  };
  EXPECT_EQ(Find({{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Path("late")}})->text.view(), "hvs.late");

  folder.Write("injected", "");
  clock.on_sleep = [&] { folder.Write("injected", "hvs.injected"); };
  EXPECT_EQ(Find({})->text.view(), "hvs.injected");
}

TEST_F(CredentialTest, StopsWaitingAtTheDeadline) {
  EXPECT_THAT(Find({{"NCCL_ENV_VAULT_TOKEN_FILE", folder.Path("never")}}),
              FailsWith(ErrorKind::kCredential, "still missing after 30 s"));
  EXPECT_EQ(clock.now, 30s);
  EXPECT_THAT(FindInFile("\n"), FailsWith(ErrorKind::kCredential, "still empty"));
}

}  // namespace
}  // namespace env_vault
