// A secret that is put into the wrong variable is neither shown nor sent anywhere.

#include <regex>
#include <set>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

class MisplacedSecretTest : public CliTest {
 protected:
  // Gives all that the plugin and the commands print, record and ask Vault for.
  std::string Traces(const Env& changes) {
    vault.ClearRequests();
    const Finished run =
        Shell(R"("$HOST" "$PLUGIN" init; "$0" check; "$0" exec --plugin -- true; find . ; true)",
              With({{"HOST", kPluginHost},
                    {"PLUGIN", kPlugin},
                    {"NCCL_DEBUG", "INFO"},
                    {"NCCL_ENV_VAULT_REPORT", "stderr"},
                    {"VAULT_CLIENT_TIMEOUT", "300ms"}},
                   changes));
    std::string traces = run.out + run.err;
    EXPECT_THAT(traces, HasSubstr("nccl_env_vault"));
    for (const mock_vault::Request& request : vault.requests()) traces += request.target;
    return traces;
  }

  const mock_vault::KeyPair pair = vault.ca().Issue("job");
  const std::string key_line = pair.key_pem.substr(pair.key_pem.find('\n') + 1, 64);
};

TEST_F(MisplacedSecretTest, ATokenOrKeyInAnySetting) {
  const std::string table = ReadWholeFile(SOURCE_DIR "/src/settings/settings.cc") +
                            ReadWholeFile(SOURCE_DIR "/src/settings/settings.h");
  const std::regex variable(R"re("((NCCL|VAULT|SSL|HTTPS)_\w+[A-Z])")re");
  std::set<std::string> names;
  for (std::sregex_iterator at(table.begin(), table.end(), variable); at != decltype(at)(); ++at)
    names.insert((*at)[1]);
  ASSERT_GT(names.size(), 40U);
  std::string key = pair.key_pem;
  std::ranges::replace(key, '\n', ' ');  // As an unquoted $(cat key.pem) gives it.
  for (const std::string& name : names) {
    // A proxy's name would be looked up if the product failed, so it has a scheme that none takes.
    const std::string start = name.find("PROXY") == std::string::npos ? "" : "no://";
    if (name == "NCCL_ENV_VAULT_REPORT") continue;  // It has a test of its own.
    EXPECT_THAT(Traces({{name, start + "hvs.CAESIMarked0marked0marked0marked"}}),
                Not(HasSubstr("marked0")))
        << name;
    EXPECT_THAT(Traces({{name, start + key}}), Not(HasSubstr(key_line.substr(48)))) << name;
  }
}

TEST_F(MisplacedSecretTest, OtherFormsAndPlaces) {
  for (const char* path : {"\"s.Marked0123456789marked00\"", "secret/b,s.Marked0123456789marked00",
                           "LS0tLS1CRUdJTiBQmarked", "secret/eyJhbGciOiJSUzI1NiJ9.eyJmarked.x"})
    EXPECT_THAT(Traces({{"NCCL_ENV_VAULT_PATH", path}}), Not(HasSubstr("marked")));
  EXPECT_THAT(Traces({{"NCCL_ENV_VAULT_NEXT", "1c0ffee1-marked-4000-8000-0123456789ab"}}),
              Not(HasSubstr("marked")));
}

TEST_F(MisplacedSecretTest, OrdinaryNamesAreNone) {
  for (const char* name : {"surveyJob-llama3-70b-finetune-42", "s.miller-llama3-70b-finetune",
                           "b.Miller-llama3-70b-finetune", "hvb.research-computing-group",
                           "archvs.Training_runs_of_2026"})
    EXPECT_EQ(RunSteps({"init"}, {{"NCCL_ENV_VAULT_JOB", name}}).err, "") << name;
}

TEST_F(MisplacedSecretTest, NoFolderIsNamedAfterIt) {
  const Finished run = Shell(
      R"("$HOST" "$NCCL_ENV_PLUGIN" init; find .)",
      {{"HOST", kPluginHost}, {"NCCL_ENV_VAULT_REPORT", pair.key_pem.substr(0, 27) + key_line}});
  EXPECT_THAT(run.err, HasSubstr("NCCL_ENV_VAULT_REPORT holds a token or a key"));
  EXPECT_THAT(run.out + run.err, Not(HasSubstr(key_line.substr(48))));
}

TEST_F(MisplacedSecretTest, AnyContentInPlaceOfAFilesName) {
  const Env client = {{"VAULT_CLIENT_CERT", folder.Write("cert.pem", pair.certificate_pem)},
                      {"VAULT_CLIENT_KEY", folder.Write("key.pem", pair.key_pem)}};
  const Env approle = {{"NCCL_ENV_VAULT_AUTH", "approle"}, {"NCCL_ENV_VAULT_ROLE", "role"}};
  for (const std::string name : {"VAULT_CACERT", "VAULT_CLIENT_CERT", "VAULT_CLIENT_KEY",
                                 "NCCL_ENV_VAULT_TOKEN_FILE", "NCCL_ENV_VAULT_CREDENTIAL_FILE"}) {
    const Env base = name.ends_with("CREDENTIAL_FILE") ? With(client, approle) : client;
    for (const std::string secret :
         {"marked", "LS0tmarked/CRUdJTi+marked==", "/run/1c0ffee1-marked-4000-8000-0123456789ab"}) {
      EXPECT_THAT(Traces(With(base, {{name, secret}})),
                  AllOf(HasSubstr(name), Not(HasSubstr("marked"))));
    }
    const std::string missing = folder.Path("no/such-file.pem");
    EXPECT_THAT(Traces(With(base, {{name, missing}})), HasSubstr(missing));
  }
}

}  // namespace
}  // namespace test_support
