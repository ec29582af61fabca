// Holds this build, as installed, to what each release did. A folder here is a release: its
// secrets, and its cases with the results that scripts/record-release got from it. The results in
// corrected.cases replace those that were wrong.

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "mock-vault/server.h"
#include "real/support/loopback_proxy.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "released/transcript.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;
using mock_vault::Fault;

constexpr char kFolder[] = SOURCE_DIR "/tests/released";
constexpr char kCorrections[] = "corrected.cases";

std::set<fs::path> FilesBelow(const fs::path& folder, const std::string& extension) {
  std::set<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (file.extension() == extension && file.filename() != kCorrections) files.insert(file);
  }
  return files;
}

// Version N of secret/NAME is the file secrets/secret/NAME@N.json.
template <typename Vault>
void StoreSecrets(const fs::path& release, Vault& vault) {
  vault.Mount("old", 1);
  vault.Mount("teams/ml", 2);
  for (const fs::path& file : FilesBelow(release / "secrets", ".json")) {
    const std::string path = fs::relative(file, release / "secrets");
    if constexpr (std::is_same_v<Vault, mock_vault::Server>) {
      // For AS_OF, version N is written N hours after the Unix time 1700000000.
      const auto written = std::chrono::hours(std::stoi(path.substr(path.rfind('@') + 1)));
      vault.SetClockOffset(std::chrono::system_clock::from_time_t(1700000000) + written -
                           std::chrono::system_clock::now());
    }
    const std::string json = ReadWholeFile(file);
    vault.PutRaw(path.substr(0, path.rfind('@')), json.substr(0, json.rfind('}') + 1));
  }
}

class Released : public testing::TestWithParam<fs::path> {
 protected:
  void SetUp() override {
    if (recorded_prefix_ != nullptr) return;
    const Finished install =
        RunProcess({CMAKE_PROGRAM, "--install", BUILD_DIR, "--prefix", folder_.Path("prefix")});
    ASSERT_EQ(install.status, 0) << install.err;
  }

  Finished RunCase(const Case& one, const Env& servers) const {
    const std::string prefix = recorded_prefix_ ? recorded_prefix_ : folder_.Path("prefix");
    return RunProcess(
        {"bash", "-c", ". \"$0\"\n" + one.command, kFolder + std::string("/words.sh")},
        With(servers, {{"PREFIX", prefix},
                       {"RELEASE", release_},
                       {"PLUGIN_HOST", kPluginHost},
                       {"OLD_NCCL", BUILD_DIR "/lib/libold-nccl.so"},
                       {"CC", C_COMPILER}}));
  }

  void ExpectResults(const std::function<Finished(const Case&)>& run) const {
    Env corrected;
    for (const Case& one : ParseCases(ReadWholeFile(release_ / kCorrections))) {
      corrected[one.command] = one.result;
    }
    const std::vector<Case> cases = ParseCases(ReadWholeFile(GetParam()));
    ASSERT_THAT(cases, testing::Not(testing::IsEmpty()));
    for (const Case& one : cases) {
      const Finished finished = run(one);
      const auto correction = corrected.find(one.command);
      EXPECT_EQ(FormatResult(finished),
                correction == corrected.end() ? one.result : correction->second)
          << "$ " << one.command << "\n"
          << finished.err;
    }
  }

  const char* const recorded_prefix_ = getenv("RECORD_RELEASE_PREFIX");
  const fs::path release_ = GetParam().parent_path();
  TempDir folder_;
};

// The servers that the cases name, besides the Vault at VAULT_ADDR.
class Site {
 public:
  explicit Site(const fs::path& release) {
    for (mock_vault::Server* server : {&vault_, &plain_, &named_, &socket_, &failing_}) {
      StoreSecrets(release, *server);
      server->SetClockOffset({});
    }
    for (const char* method : {"approle", "jwt", "kubernetes", "cert"}) {
      vault_.AddRole({method, "", "trainer", "credential", {"secret/data/*"}});
    }
    vault_.AddRole({"jwt", "site/oidc", "trainer", "credential", {"secret/data/*"}, true});
    const mock_vault::KeyPair pair = vault_.ca().Issue("credential");
    env_ = {{"VAULT_ADDR", vault_.address()},
            {"VAULT_CACERT", vault_.ca_file()},
            {"VAULT_TOKEN", mock_vault::Server::kRootToken},
            {"PLAIN_PORT", std::to_string(plain_.port())},
            {"NAMED_ADDR", named_.address()},
            {"NAMED_CA", named_.ca_file()},
            {"SOCKET_ADDR", socket_.address()},
            {"STANDBY_ADDR", standby_.address()},
            {"FAILING_ADDR", failing_.address()},
            {"DEAD_ADDR", dead_.Url("http")},
            {"PROXY_ADDR", proxy_.port().Url("http")},
            {"CERT", folder_.Write("cert.pem", pair.certificate_pem)},
            {"KEY", folder_.Write("key.pem", pair.key_pem)}};
    standby_.AddFault({.status = 307,
                       .headers = {{"Location", vault_.address() + "/v1/secret/data/nccl"}},
                       .times = Fault::kAlways});
  }

  // The server at FAILING_ADDR answers a case's first request, and then has an outage.
  const Env& BeginCase() {
    failing_.ClearFaults();
    failing_.AddFault({.kind = Fault::kPass});
    failing_.AddFault({.status = 503, .times = Fault::kAlways});
    failing_.ClearRequests();
    vault_.ClearRequests();
    proxy_.TakeCount();
    return env_;
  }

  std::string DescribeRequests() {
    std::string text = proxy_.TakeCount() > 0 ? "[through the proxy]\n" : "";
    for (const mock_vault::Server* server : {&vault_, &failing_}) {
      for (mock_vault::Request& request : server->requests()) {
        const std::string& space = request.headers["x-vault-namespace"];
        text += "[" + request.method + " " + request.target;
        text += (space.empty() ? "" : " in " + space) + "]\n";
      }
    }
    return text;
  }

 private:
  TempDir folder_;
  mock_vault::Server vault_;
  mock_vault::Server plain_{{.tls = false}};
  mock_vault::Server named_{{.names = {"vault.example"}}};
  mock_vault::Server socket_{{.unix_socket = folder_.Path("socket")}};
  mock_vault::Server standby_{{.tls = false}};
  mock_vault::Server failing_{{.tls = false}};
  ReservedPort dead_;
  LoopbackProxy proxy_{{vault_.port()}};
  Env env_;
};

TEST_P(Released, CasesGiveTheRecordedResults) {
  Site site(release_);
  const auto run = [&](const Case& one) {
    Finished finished = RunCase(one, site.BeginCase());
    if (one.command.ends_with("# requests")) finished.out += site.DescribeRequests();
    return finished;
  };
  if (recorded_prefix_ == nullptr) return ExpectResults(run);

  std::string text;
  for (const Case& one : ParseCases(ReadWholeFile(GetParam()))) {
    text += one.heading + FormatResult(run(one));
  }
  EXPECT_TRUE(std::ofstream(GetParam()) << text);
}

using ReleasedOnRealVault = Released;

TEST_P(ReleasedOnRealVault, StoredSecretsOpenWhole) {
  REQUIRE_PEER(kVaultPeer);
  const RealVault vault;
  StoreSecrets(release_, vault);
  ExpectResults([&](const Case& one) { return RunCase(one, vault.ClientEnv(vault.root_token())); });
}

TEST(ReleasedCorrections, EachChangesARecordedResult) {
  for (const fs::path& release : fs::directory_iterator(kFolder)) {
    if (!fs::exists(release / "COMMIT")) continue;
    Env recorded;
    for (const fs::path& file : FilesBelow(release, ".cases")) {
      for (const Case& one : ParseCases(ReadWholeFile(file))) recorded[one.command] = one.result;
    }
    for (const Case& one : ParseCases(ReadWholeFile(release / kCorrections))) {
      ASSERT_TRUE(recorded.contains(one.command)) << one.command;
      EXPECT_NE(recorded[one.command], one.result) << one.command;
    }
  }
}

std::vector<fs::path> CaseFiles(const std::string& only_stem = "") {
  std::vector<fs::path> files;
  for (const fs::path& file : FilesBelow(kFolder, ".cases")) {
    if (only_stem.empty() || file.stem() == only_stem) files.push_back(file);
  }
  return files;
}

// 0.1.0/settings.cases is 0_1_0_settings.
std::string NameOf(const testing::TestParamInfo<fs::path>& file) {
  std::string name = fs::relative(file.param, kFolder).replace_extension();
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return isalnum(letter) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Since, Released, testing::ValuesIn(CaseFiles()), NameOf);
INSTANTIATE_TEST_SUITE_P(Since, ReleasedOnRealVault, testing::ValuesIn(CaseFiles("secrets")),
                         NameOf);

}  // namespace
}  // namespace test_support
