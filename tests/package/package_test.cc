// What users install, against real NCCL and real Vault. INSTALLS_DIR holds the prefixes.

#include <gmock/gmock.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "mock-vault/server.h"
#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kCommId[] = "127.0.0.1:23456";
constexpr char kPythonHost[] = SOURCE_DIR "/tests/package/python_host.py";
constexpr char kPythonWorked[] =
    "before 200 200\ninit 0 b'127.0.0.1:23456'\nafter 200 200\nfinalized 200 200\n";

std::string Installed(const std::string& path) {
  const char* folder = getenv("INSTALLS_DIR");
  if (folder == nullptr) throw std::runtime_error("run these tests with scripts/test-package");
  return std::string(folder) + "/" + path;
}

std::string PluginOf(const std::string& way) {
  return Installed(way + "/lib/libnccl-env-vault.so");
}

std::vector<std::string> OnOldestGlibc(std::vector<std::string> command) {
  utsname system{};
  uname(&system);
  const std::string lib =
      PeerPath("toolchain/" + std::string(system.machine) + "-conda-linux-gnu/sysroot/lib64");
  command.insert(command.begin(), {lib + "/ld-2.28.so", "--inhibit-cache", "--library-path", lib});
  return command;
}

class WithVault : public testing::Test {
 protected:
  WithVault() {
    vault_.Put("secret/nccl", {{"NCCL_COMM_ID", kCommId}});
    env_ = With(vault_.ClientEnv(vault_.root_token()),
                {{"NCCL_ENV_VAULT_REQUIRED", "1"}, {"NCCL_SOCKET_IFNAME", "lo"}});
  }

  void ExpectServesNccl(const std::string& command, Env env) const {
    env = With(With(env_, env), {{"NCCL_ENV_PLUGIN", "vault"}});
    for (const std::string peer : {"nccl-v1", "nccl-v2"}) {
      const std::string nccl = PeerPath(peer + "/lib/libnccl.so.2");
      const Finished job = RunProcess({kNcclHost, nccl}, env);
      EXPECT_THAT(job.out, HasSubstr(std::string("result 0\naddress ") + kCommId)) << job.err;
      const Finished check = RunProcess({command, "check", "--nccl", nccl}, env);
      EXPECT_EQ(check.status, 0) << check.out << check.err;
    }
  }

  PluginRun Load(const std::string& way, const Env& env,
                 std::vector<std::string> command = {}) const {
    command.insert(command.end(), {kPluginHost, PluginOf(way), "init", "get:NCCL_COMM_ID"});
    return ParsePluginRun(RunProcess(command, With(env_, env)));
  }

  RealVault vault_;
  TempDir folder_;
  Env env_;
};

MATCHER(Fetched, "") { return arg.init == 0 && arg.values == Env{{"NCCL_COMM_ID", kCommId}}; }

class EachWay : public WithVault, public testing::WithParamInterface<std::string> {};

TEST_P(EachWay, ServesRealNccl) {
  ExpectServesNccl(Installed(GetParam() + "/bin/nccl-vault"),
                   {{"LD_LIBRARY_PATH", Installed(GetParam() + "/lib")}});
}

TEST_P(EachWay, HasANativeLauncherThatFindsItsPlugin) {
  const std::string command = Installed(GetParam() + "/bin/nccl-vault");
  EXPECT_THAT(ReadWholeFile(command), StartsWith("\177ELF"));
  const Finished job = RunProcess(
      {command, "exec", "--plugin", "--", "sh", "-c", R"(echo "$NCCL_ENV_PLUGIN" && exec "$@")",
       "sh", kNcclHost, PeerPath("nccl-v2/lib/libnccl.so.2")},
      env_);
  EXPECT_THAT(job.out, StartsWith(fs::canonical(PluginOf(GetParam())).string() + "\n")) << job.err;
  EXPECT_THAT(job.out, HasSubstr(std::string("result 0\naddress ") + kCommId));
}

TEST_P(EachWay, OffersGetHeaderToCMakeAndPkgConfigAfterAMove) {
  const std::string prefix = folder_.Path("moved");
  fs::copy(Installed(GetParam() + "/"), prefix,
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  const std::string source = SOURCE_DIR "/tests/package/consumer";
  const std::string build = folder_.Path("build");
  Finished step = RunProcess({"/usr/bin/env", "cmake", "-GNinja", "-S", source, "-B", build,
                              "-DCMAKE_PREFIX_PATH=" + prefix});
  ASSERT_EQ(step.status, 0) << step.out << step.err;
  step = RunProcess({"/usr/bin/env", "cmake", "--build", build, "--verbose"});
  ASSERT_EQ(step.status, 0) << step.out << step.err;
  EXPECT_THAT(step.out, HasSubstr(prefix + "/include"));
  EXPECT_THAT(step.out, HasSubstr(prefix + "/share/pkgconfig/../../include"));
  for (const char* program : {"/with-cmake", "/with-pkg-config"}) {
    EXPECT_EQ(RunProcess({build + program}, {{"GREETING", "hello"}}).out, "hello\n");
  }
}

INSTANTIATE_TEST_SUITE_P(Install, EachWay,
                         testing::Values("tarball", "wheel", "rpm", "deb", "clone"),
                         [](const auto& way) { return way.param; });

using Reinstall = EachWay;

// One rank waits on a FIFO while the package is replaced, and another starts afterwards.
TEST_P(Reinstall, LeavesARunningJobAlone) {
  const std::string script = R"(set -e; mkfifo pause
      "$0" "$NCCL_ENV_PLUGIN" init conf:pause get:NCCL_COMM_ID finalize &
      { bash "$1" >&2; grep -q 'libnccl-env-vault.so.* (deleted)' /proc/$!/maps; } 3>pause
      wait $!
      VAULT_TOKEN=none "$0" "$NCCL_ENV_PLUGIN" init get:NCCL_COMM_ID)";
  const Finished job =
      RunProcess({Installed(GetParam() + "/bin/nccl-vault"), "exec", "--plugin", "--", "bash", "-c",
                  script, kPluginHost, Installed("install-" + GetParam())},
                 env_);
  const std::string rank = std::string("init 0\nvalue \"NCCL_COMM_ID\" \"") + kCommId + "\"\n";
  EXPECT_EQ(job.out, rank + rank) << job.err;
}

INSTANTIATE_TEST_SUITE_P(Of, Reinstall, testing::Values("wheel", "rpm", "deb"),
                         [](const auto& way) { return way.param; });

using InstalledDeb = WithVault;

TEST_F(InstalledDeb, IsFoundByItsBareName) { ExpectServesNccl("/usr/bin/nccl-vault", {}); }

using SelfContained = WithVault;

TEST_F(SelfContained, LeavesAPythonsOwnTlsWorking) {
  const Finished run =
      RunProcess({PeerPath("python/bin/python"), kPythonHost, PluginOf("tarball")}, env_);
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, EndsWith(kPythonWorked)) << run.err;
}

TEST_F(SelfContained, RunsOnTheOldestGlibc) {
  const Finished python = RunProcess(
      OnOldestGlibc({PeerPath("python/bin/python"), kPythonHost, PluginOf("tarball")}), env_);
  EXPECT_EQ(python.status, 0) << python.err;
  EXPECT_THAT(python.out, StartsWith("glibc 2.28\n"));
  EXPECT_THAT(python.out, EndsWith(kPythonWorked)) << python.err;

  const Finished check = RunProcess(OnOldestGlibc({Installed("tarball/bin/nccl-vault"), "check",
                                                   "--nccl", PeerPath("nccl-v2/lib/libnccl.so.2")}),
                                    With(env_, {{"NCCL_ENV_PLUGIN", PluginOf("tarball")}}));
  EXPECT_EQ(check.status, 0) << check.out << check.err;
}

TEST_F(SelfContained, IgnoresAnOpenSslConfigurationThatStopsTheOrdinaryBuild) {
  const Env hostile = {{"OPENSSL_MODULES", folder_.path()},
                       {"OPENSSL_CONF", folder_.Write("openssl.cnf", R"(openssl_conf = start
[start]
alg_section = algorithms
providers = providers
[algorithms]
default_properties = fips=yes
[providers]
fips = fips
[fips]
activate = 1
)")}};
  const fs::path keys = fs::path(vault_.ca_file()).parent_path();
  // Each reaches OpenSSL first by another route.
  const Env routes[] = {{},
                        {{"NCCL_ENV_VAULT_CACHE_DIR", folder_.Path("cache")}},
                        {{"VAULT_CLIENT_CERT", keys / "vault-cert.pem"},
                         {"VAULT_CLIENT_KEY", keys / "vault-key.pem"}}};
  for (const Env& route : routes) {
    const PluginRun run = Load("tarball", With(hostile, route));
    EXPECT_THAT(run, Fetched());
    EXPECT_EQ(run.log, "");
    const Finished show =
        RunProcess({Installed("tarball/bin/nccl-vault"), "show"}, With(With(env_, hostile), route));
    EXPECT_EQ(show.status, 0) << show.err;
  }
  EXPECT_NE(Load("clone", With(hostile, {{"VAULT_MAX_RETRIES", "0"}})).init, 0);
}

TEST_F(SelfContained, LeavesNoTokenOrValueInACore) {
  const std::string value = "long enough to outlast free(): MARKED-VALUE";
  vault_.Put("secret/good", {{"A", value}});
  vault_.PutRaw("secret/bad", R"({"A":")" + value + R"(","B":1})");
  const std::string token =
      vault_.CreateToken({.readable = {"secret/data/good", "secret/data/bad"}});
  env_.erase("VAULT_TOKEN");
  env_["NCCL_ENV_VAULT_TOKEN_FILE"] = folder_.Write("token", token);
  for (const char* path : {"secret/good", "secret/bad", "secret/denied"}) {
    const auto core =
        CoreAfterInit(PluginOf("tarball"), With(env_, {{"NCCL_ENV_VAULT_PATH", path}}));
    if (!core) GTEST_SKIP() << "this machine does not write core files to the working folder";
    EXPECT_EQ(core->find("MARKED-VALUE"), std::string::npos) << path;
    EXPECT_EQ(core->find(token.substr(token.size() - 16)), std::string::npos) << path;
  }
  // The search can find: an exported value is in the environment.
  const Env exporting = {{"NCCL_ENV_VAULT_PATH", "secret/good"}, {"NCCL_ENV_VAULT_EXPORT", "A"}};
  EXPECT_NE(CoreAfterInit(PluginOf("tarball"), With(env_, exporting)).value().find(value),
            std::string::npos);
}

// Its OpenSSL starts without the old cipher names, and a load balancer may choose any of these.
TEST_F(SelfContained, RefusesACertificateThatNamesNoHost) {
  const mock_vault::Server other({.names = {}});
  const Env env = {{"VAULT_ADDR", other.address()},
                   {"VAULT_CACERT", other.ca_file()},
                   {"VAULT_TLS_SERVER_NAME", "mock-vault"}};
  EXPECT_THAT(Load("tarball", env).log, HasSubstr("names no host"));
  EXPECT_TRUE(other.requests().empty());
}

TEST_F(SelfContained, VerifiesAnRsaServerUnderEachCipherFamily) {
  const std::string openssl = PeerPath("toolchain/bin/openssl");
  const std::string pem = folder_.Path("rsa.pem");
  ASSERT_EQ(
      RunProcess({openssl, "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=rsa",
                  "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem})
          .status,
      0);
  folder_.Write("v1/secret/nccl", std::string(R"({"data":{"NCCL_COMM_ID":")") + kCommId + "\"}}");
  for (const char* choice :
       {"-tls1_2 -cipher ECDHE-RSA-AES256-GCM-SHA384",
        "-tls1_2 -cipher ECDHE-RSA-CHACHA20-POLY1305", "-tls1_2 -cipher ECDHE-RSA-AES128-SHA256",
        "-ciphersuites TLS_CHACHA20_POLY1305_SHA256"}) {
    const Process server(
        {"sh", "-c", R"(cd "$1" && exec "$0" s_server -WWW -cert rsa.pem -accept 127.0.0.1:0 $2)",
         openssl, folder_.path(), choice});
    ASSERT_TRUE(WaitUntil([&] { return server.Out().find("ACCEPT ") != std::string::npos; }));
    const std::string address = server.Out().substr(server.Out().find("ACCEPT ") + 7);
    const Env env = {{"VAULT_ADDR", "https://" + address},
                     {"VAULT_CACERT", pem},
                     {"NCCL_ENV_VAULT_KV_VERSION", "1"}};
    EXPECT_THAT(Load("tarball", env), Fetched()) << choice;
    EXPECT_THAT(Load("tarball", With(env, {{"VAULT_TLS_SERVER_NAME", "other"}})).log,
                HasSubstr("another host name"));
    EXPECT_THAT(Load("tarball", With(env, {{"VAULT_CACERT", vault_.ca_file()}})).log,
                HasSubstr("not trusted"));
  }
}

TEST_F(SelfContained, StillLoadsWhileTheProcessExits) {
  const Finished run = RunProcess({BUILD_DIR "/bin/exit-host", PluginOf("tarball")}, env_);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "init 0\ninit 0\n") << run.err;
}

TEST_F(SelfContained, SurvivesAThousandExitsDuringInit) {
  for (const bool sealed : {false, true}) {
    if (sealed) vault_.SetSealed(true);
    for (const char* way : {"thread", "signal"}) {
      for (const bool own_openssl : {false, true}) {
        EXPECT_GT(ExitDuringInit(PluginOf("tarball"), way, own_openssl, 125, env_), 30);
      }
    }
  }
}

// Vault is sealed, so that each exit falls within init. TEST_PYTHON_EXITS raises their number.
TEST_F(SelfContained, SurvivesPythonsExitBesideRealNcclAsTheOrdinaryBuildDoes) {
  const char* wanted = getenv("TEST_PYTHON_EXITS");
  const std::string script = SOURCE_DIR "/tests/package/exiting_python.py";
  vault_.SetSealed(true);
  for (const char* way : {"tarball", "clone"}) {
    for (const char* openssl : {"ssl", "no-ssl"}) {
      const Finished run =
          RunProcess({PeerPath("python/bin/python"), script, PeerPath("nccl-v2/lib/libnccl.so.2"),
                      openssl, wanted != nullptr ? wanted : "25"},
                     With(env_, {{"NCCL_ENV_PLUGIN", PluginOf(way)}}));
      EXPECT_EQ(run.status, 0) << way << ", " << openssl << ": " << run.err;
    }
  }
}

TEST_F(SelfContained, FindsTheSystemsCaStoreInEitherLayout) {
  const auto with_etc = [&](const std::string& layout) -> std::vector<std::string> {
    fs::create_directories(folder_.Path(layout));
    return {"/usr/bin/unshare",
            "--map-root-user",
            "--mount",
            "--propagation=private",
            "sh",
            "-c",
            R"(mount --bind "$0" /etc && exec "$@")",
            folder_.Path(layout)};
  };
  std::vector<std::string> probe = with_etc("empty");
  probe.emplace_back("true");
  if (const Finished tried = RunProcess(probe); tried.status != 0) {
    GTEST_SKIP() << "no private mount namespace is allowed here: " << tried.err;
  }

  const std::string ca = ReadWholeFile(vault_.ca_file());
  folder_.Write("debian/ssl/certs/ca-certificates.crt", ca);
  const Finished hashed =
      RunProcess({PeerPath("toolchain/bin/openssl"), "x509", "-noout", "-hash"}, {}, ca);
  fs::create_symlink("ca-certificates.crt",
                     folder_.Path("debian/ssl/certs/" + hashed.out.substr(0, 8) + ".0"));
  folder_.Write("redhat/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", ca);
  fs::create_directories(folder_.Path("redhat/pki/tls/certs"));
  fs::create_symlink("/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                     folder_.Path("redhat/pki/tls/certs/ca-bundle.crt"));

  env_.erase("VAULT_CACERT");
  EXPECT_THAT(Load("tarball", {}, with_etc("debian")), Fetched());
  EXPECT_THAT(Load("tarball", {}, with_etc("redhat")), Fetched());
  EXPECT_THAT(Load("tarball", {}, with_etc("empty")).log, HasSubstr("no PEM certificate"));
  EXPECT_THAT(Load("tarball", {}).log, HasSubstr("the system's CA store"));
}

}  // namespace
}  // namespace test_support
