// Real NCCL loads the plugin, which reads real Vault.

#include <gmock/gmock.h>

#include <memory>
#include <sstream>

#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr char kUsedVault[] = "result 0\naddress 127.0.0.1:23456\n";
constexpr char kUsedEnvironment[] = "result 0\naddress 127.0.0.1:34567\n";

// NCCL logs to stdout, and the plugin falls back on stderr.
std::vector<std::string> LinesWith(const Finished& run, const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream output(run.out + run.err);
  for (std::string line; std::getline(output, line);) {
    if (line.find(text) != std::string::npos) lines.push_back(line);
  }
  return lines;
}

// The parameter is the ABI version that this NCCL should settle on.
class RealNccl : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    REQUIRE_PEER(Library());
    REQUIRE_PEER(kVaultPeer);
    vault_ = std::make_unique<RealVault>();
    vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
    settings_ = With(vault_->ClientEnv(vault_->root_token()), {{"NCCL_ENV_PLUGIN", "vault"}});
  }

  static std::string Library() { return "nccl-" + GetParam() + "/lib/libnccl.so.2"; }

  static Finished RunNccl(const Env& env) {
    const Env base = {{"LD_LIBRARY_PATH", kLibraryDir},
                      {"NCCL_SOCKET_IFNAME", "lo"},
                      {"NCCL_COMM_ID", "127.0.0.1:34567"}};
    return RunProcess({kNcclHost, PeerPath(Library())}, With(base, env));
  }

  std::unique_ptr<RealVault> vault_;
  Env settings_;
};

TEST_P(RealNccl, CheckReportsSettingsWithWhichItDoesNotStart) {
  const auto check = [&](const char* interface) {
    vault_->Put("secret/nccl", {{"NCCL_SOCKET_IFNAME", interface}});
    const std::string command = BUILD_DIR "/bin/nccl-vault";
    return RunProcess({command, "check", "--nccl", PeerPath(Library())},
                      With(settings_, {{"NCCL_ENV_PLUGIN", kPlugin}}));
  };
  EXPECT_EQ(check("lo").status, 0);
  EXPECT_EQ(check("absent").status, 1);
  EXPECT_THAT(check("absent").out, AllOf(HasSubstr("[not-on-node]"), HasSubstr("[nccl-failed]")));
}

TEST_P(RealNccl, ExplainTellsFourFaultsApart) {
  const TempDir records;
  const Env job = With(settings_, {{"NCCL_ENV_VAULT_REPORT", records.path()},
                                   {"NCCL_ENV_VAULT_JOB", "run/7"},
                                   {"WORLD_SIZE", "6"},
                                   {"NCCL_ENV_PLUGIN", kPlugin}});
  const auto rank = [&](const char* number, const Env& changes = {}) {
    RunNccl(With(With(job, {{"RANK", number}}), changes));
  };
  const std::string command = BUILD_DIR "/bin/nccl-vault";
  ASSERT_EQ(RunProcess({command, "check", "--nccl", PeerPath(Library())}, job).status,
            0);  // It is no rank.
  rank("0");
  rank("1");
  rank("2", {{"VAULT_TOKEN", "wrong"}});
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
  rank("3");
  vault_->Api("DELETE", "secret/metadata/nccl");
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
  rank("4");
  rank("5", {{"NCCL_ENV_PLUGIN", "missing"}});

  const Finished run = RunProcess({command, "explain"}, job);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out,
              testing::StartsWith("FAULT: job run/7: rank 2 fell back; rank 3 had secret/nccl@2; "
                                  "rank 4 had another secret/nccl@1; rank 5 left no record\n"));
  EXPECT_THAT(run.out, AllOf(HasSubstr("invalid token"), HasSubstr("under nccl 2."),
                             HasSubstr("Never asked for: none"), Not(HasSubstr("no rank"))));
  EXPECT_THAT(vault_->AuditLog(), HasSubstr(R"("x-correlation-id":["run%2f7"])"));
}

TEST_P(RealNccl, UsesAValueHeldOnlyInVaultAfterOneRequest) {
  vault_->MarkAuditLog();
  const Finished run =
      RunNccl(With(settings_, {{"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "ALL"}}));

  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr(kUsedVault));
  EXPECT_THAT(LinesWith(run, "ncclEnvVault"), Contains(HasSubstr("ncclEnvVault (" + GetParam())));
  EXPECT_THAT(LinesWith(run, "ncclEnvVault loaded"), ElementsAre(HasSubstr("from secret/nccl@1")));
  EXPECT_THAT(run.out + run.err, Not(HasSubstr(settings_.at("VAULT_TOKEN"))));
  EXPECT_THAT(vault_->AuditedRequests(), ElementsAre("read secret/data/nccl"));
}

TEST_P(RealNccl, TakesThePluginAndItsSettingsFromNcclConf) {
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:45678"}});
  std::ostringstream conf;
  for (const auto& [name, value] : With(settings_, {{"NCCL_ENV_VAULT_PATH", "secret/nccl@1"}})) {
    conf << name << '=' << value << '\n';
  }
  const TempDir dir;
  const Finished run = RunNccl({{"NCCL_CONF_FILE", dir.Write("nccl.conf", conf.str())}});

  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr(kUsedVault));
  EXPECT_THAT(LinesWith(run, "ncclEnvVault"),
              testing::ElementsAre(
                  testing::EndsWith("overrules the environment for: NCCL_COMM_ID; to keep yours "
                                    "for one run, set NCCL_ENV_VAULT_OVERRIDE=NCCL_COMM_ID")));
}

TEST_P(RealNccl, WarnsOnceAtEveryDebugLevelAndFallsBack) {
  settings_["NCCL_ENV_VAULT_PATH"] = "secret/missing";
  for (const Env& debug : std::vector<Env>{
           {},
           {{"NCCL_DEBUG", "VERSION"}},
           {{"NCCL_DEBUG", "WARN"}},
           {{"NCCL_DEBUG", "INFO"}},
           {{"NCCL_DEBUG", "info"}},
           {{"NCCL_DEBUG", "TRACE"}},
           {{"NCCL_DEBUG", "WARN"}, {"NCCL_DEBUG_SUBSYS", "NET"}},
           {{"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "COLL,GRAPH"}},
           {{"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "^INIT,ENV"}},
           {{"NCCL_DEBUG", "WARN"}, {"NCCL_DEBUG_SUBSYS", "^ALL"}},
           {{"NCCL_DEBUG", "WARN"}, {"NCCL_DEBUG_SUBSYS", "MISSPELT"}},
       }) {
    SCOPED_TRACE(testing::PrintToString(debug));
    const Finished run = RunNccl(With(settings_, debug));

    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr(kUsedEnvironment));
    EXPECT_THAT(LinesWith(run, "ncclEnvVault could not read"),
                ElementsAre(AllOf(HasSubstr("secret/missing"), EndsWith("using getenv()"))));
  }
}

TEST_P(RealNccl, RequiredFailsTheCall) {
  settings_["NCCL_ENV_VAULT_REQUIRED"] = "1";
  const Finished missing = RunNccl(With(settings_, {{"NCCL_ENV_VAULT_PATH", "secret/missing"}}));
  vault_->SetSealed(true);
  const Finished sealed = RunNccl(With(settings_, {{"VAULT_MAX_RETRIES", "0"}}));

  EXPECT_THAT(missing.out, HasSubstr("result 5\n"));
  EXPECT_THAT(sealed.out, HasSubstr("result 2\n"));
  for (const Finished& run : {missing, sealed}) {
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(LinesWith(run, "ncclEnvVault could not read"),
                ElementsAre(Not(HasSubstr("using getenv()"))));
  }
}

TEST_P(RealNccl, TheSecretsLogLevelAndFileTakeEffect) {
  const TempDir folder;
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"},
                              {"NCCL_DEBUG", "INFO"},
                              {"NCCL_DEBUG_FILE", folder.Path("log")}});
  const Finished run = RunNccl(settings_);
  EXPECT_THAT(run.out, AllOf(HasSubstr(kUsedVault), Not(HasSubstr("NCCL INFO"))));
  EXPECT_THAT(ReadWholeFile(folder.Path("log")),
              HasSubstr("NCCL_COMM_ID set by environment to 127.0.0.1:23456"));
}

TEST_P(RealNccl, TheFallbackCountsOnlyIfTheReadFails) {
  const TempDir folder;
  const std::string conf = folder.Write("nccl.conf", "NCCL_ENV_VAULT_PRECEDENCE=env\n");
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:1"}, {"NCCL_DEBUG", "INFO"}});
  ASSERT_EQ(RunProcess({BUILD_DIR "/bin/nccl-vault", "refresh", conf}, settings_).status, 0);
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
  const auto run = [&](const Env& changes) {
    return RunProcess({kNcclHost, PeerPath(Library())},
                      With(With(settings_, changes), {{"NCCL_CONF_FILE", conf},
                                                      {"NCCL_ENV_PLUGIN", kPlugin},
                                                      {"NCCL_SOCKET_IFNAME", "lo"}}));
  };
  EXPECT_THAT(run({}).out, AllOf(HasSubstr(kUsedVault), Not(HasSubstr("NCCL_COMM_ID set by"))));
  EXPECT_THAT(run({{"NCCL_COMM_ID", "127.0.0.1:1"}}).out, HasSubstr("address 127.0.0.1:1\n"));
  const Finished refused = run({{"VAULT_TOKEN", "wrong"}});
  EXPECT_THAT(refused.out, HasSubstr("address 127.0.0.1:1\n"));
  EXPECT_THAT(LinesWith(refused, "could not read"),
              ElementsAre(EndsWith("using the fallback of secret/nccl@2")));
}

TEST_P(RealNccl, AnExportedLogLevelHidesNoWarning) {
  vault_->Put("secret/nccl", {{"NCCL_DEBUG", "WARN"}});
  const Finished run =
      RunNccl(With(settings_, {{"NCCL_ENV_VAULT_EXPORT", "NCCL_*"}, {"VAULT_SKIP_VERIFY", "1"}}));
  EXPECT_THAT(LinesWith(run, "VAULT_SKIP_VERIFY"), testing::SizeIs(1)) << run.out << run.err;
}

TEST_P(RealNccl, RunsOnAnImportedFileThatCheckHasPassed) {
  const TempDir folder;
  const std::string conf = folder.Write(
      "site.conf", ReadWholeFile(SOURCE_DIR "/tests/unit/tools/edit/import/samples/site.conf") +
                       "NCCL_COMM_ID=127.0.0.1:23456\n");
  const Env shell =
      With(settings_, {{"PATH", BUILD_DIR "/bin:" + PeerPath("vault/bin") + ":/usr/bin:/bin"},
                       {"LD_LIBRARY_PATH", kLibraryDir},
                       {"NCCL_CONF_FILE", "/dev/null"},
                       {"NCCL_SOCKET_IFNAME", "lo"},
                       {"NCCL_ENV_VAULT_PRECEDENCE", "env"}});
  const auto run = [&](const std::string& script, const Env& changes = {}) {
    return RunProcess({"sh", "-ec", script, conf, PeerPath(Library())}, With(shell, changes));
  };
  const std::string check = R"(nccl-vault check --strict --ignore not-on-node --nccl "$1")";
  const Finished passed = run(R"(nccl-vault import "$0" | vault kv put secret/nccl -; )" + check);
  EXPECT_EQ(passed.status, 0) << passed.out << passed.err;
  EXPECT_THAT(passed.out, HasSubstr("used the plugin through ABI " + GetParam() + "\n"));
  EXPECT_THAT(passed.out + passed.err, Not(HasSubstr("23456")));
  EXPECT_THAT(RunProcess({kNcclHost, PeerPath(Library())}, shell).out, HasSubstr(kUsedVault));

  // A refused file must not wipe the secret, although the pipeline goes on.
  EXPECT_NE(run("echo 'export A=$B' | nccl-vault import - | vault kv put secret/nccl -").status, 0);
  EXPECT_THAT(run("vault kv get -format=json secret/nccl | nccl-vault import -").out,
              HasSubstr("23456"));

  EXPECT_THAT(run(check, {{"NCCL_ENV_PLUGIN", "other"}}).out, HasSubstr("used \"otherEnv (v1)\""));
  EXPECT_THAT(run(check, {{"NCCL_ENV_PLUGIN", "valut"}}).out, HasSubstr("used no env plugin"));
  const std::string single_use = vault_->CreateToken({.readable = {"secret/data/nccl"}, .uses = 1});
  EXPECT_THAT(run(check, {{"VAULT_TOKEN", single_use}}).out,
              HasSubstr("the plugin could not read"));
  vault_->MarkAuditLog();
  EXPECT_THAT(run(check, {{"VAULT_TOKEN", "wrong"}}).out, HasSubstr("used the plugin through ABI"));
  EXPECT_THAT(vault_->AuditedRequests(), testing::SizeIs(1));
}

TEST_P(RealNccl, TakesOneValueFromVaultAndAnotherFromAChainedPlugin) {
  vault_->Put("secret/nccl", {{"NCCL_SOCKET_IFNAME", "lo"}});
  // With either of the environment's two values, NCCL does not listen on 127.0.0.1.
  const Env job = With(settings_, {{"LD_LIBRARY_PATH", kLibraryDir},
                                   {"NCCL_CONF_FILE", "/dev/null"},
                                   {"NCCL_SOCKET_IFNAME", "=none0"},
                                   {"NCCL_SOCKET_FAMILY", "AF_INET6"},
                                   {"OTHER_ANSWERS", "NCCL_SOCKET_FAMILY=AF_INET"}});
  const auto output = [&](const Env& changes, std::vector<std::string> command = {}) {
    command.insert(command.end(), {kNcclHost, PeerPath(Library())});
    return RunProcess(command, With(job, changes)).out;
  };
  const auto used_both = HasSubstr("result 0\naddress 127.0.0.1:");
  EXPECT_THAT(output({}), Not(used_both));
  EXPECT_THAT(output({{"NCCL_ENV_PLUGIN", "other"}}), Not(used_both));
  for (const char* next : {"other", "other-v2"}) {
    EXPECT_THAT(output({{"NCCL_ENV_VAULT_NEXT", next}}), used_both);
    EXPECT_THAT(output({{"NCCL_ENV_VAULT_NEXT", next}, {"OTHER_RESULT", "4"}}),
                HasSubstr("result 4"));
    EXPECT_THAT(output({{"NCCL_ENV_PLUGIN", next}},
                       {BUILD_DIR "/bin/nccl-vault", "exec", "--plugin", "--"}),
                used_both);
  }
}

TEST_P(RealNccl, TheCommandReadsTheHomeThatItReads) {
  vault_->Put("secret/home", {{"NCCL_COMM_ID", "127.0.0.1:45678"}});
  const TempDir home;
  home.Write(".nccl.conf", "NCCL_ENV_VAULT_PATH=secret/home\n");
  const Env env = With(settings_, {{"HOME", home.path()}});
  const bool uses_home = GetParam() == "v2";
  EXPECT_THAT(RunNccl(env).out, HasSubstr(uses_home ? ":45678" : ":23456"));
  EXPECT_EQ(
      RunProcess({BUILD_DIR "/bin/nccl-vault", "pin", "--nccl", PeerPath(Library())}, env).out,
      uses_home ? "secret/home@1\n" : "secret/nccl@1\n");
}

TEST_P(RealNccl, GetsTheValueForItsVersionAfterOneRequest) {
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:20000"},
                              {"NCCL_COMM_ID@nccl:2.29", "127.0.0.1:20029"},
                              {"NCCL_COMM_ID@nccl:2.30+", "127.0.0.1:20030"},
                              {"NCCL_COMM_ID@nccl:2.32+", "127.0.0.1:20032"}});
  vault_->MarkAuditLog();
  EXPECT_THAT(RunNccl(settings_).out, EndsWith(GetParam() == "v1" ? ":20029\n" : ":20032\n"));
  EXPECT_THAT(vault_->AuditedRequests(), ElementsAre("read secret/data/nccl"));
}

INSTANTIATE_TEST_SUITE_P(Abi, RealNccl, testing::Values("v1", "v2"),
                         [](const auto& abi) { return abi.param; });

}  // namespace
}  // namespace test_support
