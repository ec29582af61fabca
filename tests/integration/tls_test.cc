#include <openssl/pem.h>

#include "base/http/curl_options.h"
#include "integration/mock_fixture.h"
#include "support/canned_server.h"

namespace env_vault {
namespace {

using test_support::CannedServer;
using TlsTest = MockTest;

TEST_F(TlsTest, AnotherCaNeverSeesTheToken) {
  const std::string other = folder.Write("other.pem", mock_vault::CertificateAuthority().pem());
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", other}, {"SSL_CERT_FILE", vault.ca_file()}}),
              FailsWith(ErrorKind::kConnection, "not trusted by VAULT_CACERT"));
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", ""}}),
              FailsWith(ErrorKind::kConnection, "not trusted by the system's CA store"));
  EXPECT_THAT(vault.requests(), IsEmpty());
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(TlsTest, AnotherHostNameNeverSeesTheToken) {
  const mock_vault::Server other({.names = {"vault.example"}});
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", other.address()}, {"VAULT_CACERT", other.ca_file()}}),
              FailsWith(ErrorKind::kConnection, "another host name"));
  EXPECT_THAT(other.requests(), IsEmpty());
}

TEST_F(TlsTest, ACertificateThatNamesNoHostNeverSeesTheToken) {
  const mock_vault::Server other({.names = {}});
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", other.address()},
                        {"VAULT_CACERT", other.ca_file()},
                        {"VAULT_TLS_SERVER_NAME", "mock-vault"}}),
              FailsWith(ErrorKind::kConnection, "names no host"));
  EXPECT_THAT(other.requests(), IsEmpty());
}

TEST_F(TlsTest, OpenSslsVariablesAreTheStoreWhenVaultsAreUnset) {
  folder.Write("certs/any name.crt", vault.ca().pem());
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", ""}, {"SSL_CERT_FILE", vault.ca_file()}}), Loads(stored));
  const Env by_folder = {{"VAULT_CACERT", ""}, {"SSL_CERT_DIR", "/none:" + folder.Path("certs")}};
  EXPECT_THAT(LoadWith(by_folder), Loads(stored));
  // A hashed name makes the folder be searched first, and Vault's CA has none.
  folder.Write("certs/00000000.0", mock_vault::CertificateAuthority().pem());
  EXPECT_THAT(LoadWith(by_folder), Loads(stored));
}

TEST_F(TlsTest, ACaFileReadsAsPeopleSaveIt) {
  std::string windows = "\xef\xbb\xbf";
  for (const char letter : vault.ca().pem())
    windows += letter == '\n' ? "\r\n" : std::string{letter};
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", folder.Write("ca.pem", windows)}}), Loads(stored));
}

TEST_F(TlsTest, ADamagedBlockInABundleIsSteppedOver) {
  const std::string good = vault.ca().pem();
  const std::string other = mock_vault::CertificateAuthority().pem();
  std::vector<std::string> damaged = {std::string(other).replace(40, 8, "!!!!!!!!"),
                                      std::string(other).erase(100, 64)};
  for (size_t size = 12; size < other.size(); size += 23)
    damaged.push_back(other.substr(0, size) + "\n");
  damaged.push_back(other.substr(0, other.find("-----END")));
  for (const std::string& block : damaged) {
    for (const std::string& bundle : {block + good, good + block}) {
      EXPECT_THAT(LoadWith({{"VAULT_CACERT", folder.Write("ca.pem", bundle)}}), Loads(stored))
          << bundle;
      EXPECT_THAT(TakeTargets(), SizeIs(1));
    }
  }
  const std::string cut_off_ca = folder.Write("ca.pem", other + good.substr(0, good.size() / 2));
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", cut_off_ca}}),
              FailsWith(ErrorKind::kConnection, "also holds a damaged certificate"));
  EXPECT_THAT(vault.requests(), IsEmpty());
}

TEST_F(TlsTest, AnUnusableCaFileIsNamed) {
  for (const std::string& path :
       {folder.Path("none"), folder.path(), folder.Write("empty", ""),
        folder.Write("bad", "-----BEGIN CERTIFICATE-----\n!\n-----END CERTIFICATE-----\n")}) {
    EXPECT_THAT(LoadWith({{"VAULT_CACERT", path}}),
                FailsWith(ErrorKind::kSettings, "VAULT_CACERT"));
  }
}

TEST_F(TlsTest, PlainHttpWorksOnLoopback) {
  mock_vault::Server plain({.tls = false});
  plain.Put("secret/nccl", stored);
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", plain.address()}}), Loads(stored));
}

TEST_F(TlsTest, TheFirstCaSettingWins) {
  const std::string other = mock_vault::CertificateAuthority().pem();
  folder.Write("right/nested/ca.crt", vault.ca().pem());
  folder.Write("right/README", "notes");
  Env env = {{"VAULT_CACERT", ""}, {"VAULT_CAPATH", folder.Path("right")}};
  EXPECT_THAT(LoadWith(env), Loads(stored));
  env["VAULT_CACERT_BYTES"] = other;
  EXPECT_THAT(LoadWith(env), FailsWith(ErrorKind::kConnection, "by VAULT_CACERT_BYTES"));
  env["VAULT_CACERT"] = vault.ca_file();
  EXPECT_THAT(LoadWith(env), Loads(stored));
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", ""}, {"VAULT_CACERT_BYTES", vault.ca().pem()}}),
              Loads(stored));
  for (const char* name : {"VAULT_CACERT_BYTES", "VAULT_CAPATH"}) {
    EXPECT_THAT(LoadWith({{"VAULT_CACERT", ""}, {name, folder.Path("none")}}),
                FailsWith(ErrorKind::kSettings, name));
  }
}

// What libcurl says of a handshake that is set up by `prepare`.
std::string TraceHandshake(const std::string& address,
                           const std::function<void(CurlOptions&)>& prepare) {
  const curl_debug_callback append = [](CURL*, curl_infotype type, char* text, size_t size,
                                        void* trace) {
    if (type == CURLINFO_TEXT) static_cast<std::string*>(trace)->append(text, size);
    return 0;
  };
  std::string trace;
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  FileDescriptor authorities;
  CurlOptions options(curl.get(), authorities);
  prepare(options);
  options.SetText(CURLOPT_URL, address);
  options.Set(CURLOPT_PROXY, "");
  options.Set(CURLOPT_CONNECT_ONLY, 1L);
  options.Set(CURLOPT_DEBUGFUNCTION, append);
  options.Set(CURLOPT_DEBUGDATA, &trace);
  options.Set(CURLOPT_VERBOSE, 1L);
  EXPECT_EQ(curl_easy_perform(curl.get()), CURLE_OK);
  return trace;
}

// A test may not add a CA to the system's folder, so it asks libcurl where it would look.
TEST_F(TlsTest, LibcurlsOwnCaFolderIsNotTrusted) {
  const TlsOptions tls = {.verify = true, .trust = {.pem = vault.ca().pem()}};
  ConnectionNotes notes;
  const auto ca_alone = [&](CurlOptions& options) { options.SetAuthorities(tls.trust.pem); };
  if (!testing::Value(TraceHandshake(vault.address(), ca_alone), HasSubstr("CApath: /"))) {
    GTEST_SKIP() << "this libcurl names no CA folder of its own";
  }
  // An older libcurl gets our CAs as a file under /proc.
  EXPECT_THAT(
      TraceHandshake(vault.address(), [&](CurlOptions& options) { options.SetTls(tls, notes); }),
      AllOf(Not(HasSubstr("CApath: /")), Not(testing::ContainsRegex("CAfile: /[^p]"))));
}

// Only a libcurl that falls back on those defaults can fail this; scripts/test-old-curl builds one.
TEST_F(TlsTest, OpenSslsDefaultsAreNotTrusted) {
  const mock_vault::CertificateAuthority other;
  setenv("SSL_CERT_FILE", vault.ca_file().c_str(), 1);
  for (const std::string& pem : {other.pem(), std::string()}) {
    TlsOptions tls = {.trust = {.pem = pem}};
    const auto reply = MakeCurlTransport(tls)->Send(
        {.url = *ParseUrl(vault.address()), .timeout = 10s, .connect_timeout = 10s});
    EXPECT_TRUE(!reply.ok() && reply.error().cause == TransferError::kUntrusted) << pem;
  }
  unsetenv("SSL_CERT_FILE");
  EXPECT_THAT(vault.requests(), IsEmpty());
}

// The mock is no proxy, so a handshake that passes ends in an error for CONNECT.
TEST_F(TlsTest, AnHttpsProxyIsHeldToTheSameTrust) {
  const mock_vault::Server proxy;
  Env env = {{"VAULT_PROXY_ADDR", proxy.address()}, {"VAULT_MAX_RETRIES", "0"}};
  EXPECT_THAT(LoadWith(env), FailsWith(ErrorKind::kConnection, "not trusted by VAULT_CACERT"));
  env["VAULT_CACERT"] = proxy.ca_file();
  EXPECT_THAT(PathsOf(LoadWith(env)), HasSubstr("CONNECT"));
}

TEST_F(TlsTest, TheWrongSchemeIsNamedAndNotRetried) {
  const CannedServer server("HTTP/1.1 400 Bad Request\r\n\r\n");
  EXPECT_THAT(LoadWith({{"VAULT_ADDR", "https://" + server.authority()}}),
              FailsWith(ErrorKind::kConnection, "does not speak TLS"));
  vault.AddFault({.status = 400, .body = "Client sent an HTTP request to an HTTPS server.\n"});
  EXPECT_THAT(LoadWith(), FailsWith(ErrorKind::kConnection, "use https://"));
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(TlsTest, AListenerMayRequireAClientCertificate) {
  mock_vault::Server strict({.require_client_certificate = true});
  strict.Put("secret/nccl", stored);
  const Env env = {{"VAULT_ADDR", strict.address()}, {"VAULT_CACERT", strict.ca_file()}};
  const auto load = [&](const mock_vault::KeyPair& pair) {
    return LoadWith(With(env, {{"VAULT_CLIENT_CERT", folder.Write("cert", pair.certificate_pem)},
                               {"VAULT_CLIENT_KEY", folder.Write("key", pair.key_pem)}}));
  };
  // Under TLS 1.3 the server's reset can fail our write before libcurl has read the alert.
  const auto is_refused =
      testing::AnyOf(FailsWith(ErrorKind::kConnection, "wants a client certificate"),
                     FailsWith(ErrorKind::kUnavailable, "lost the connection"));
  EXPECT_THAT(LoadWith(env), is_refused);
  EXPECT_THAT(load(vault.ca().Issue("rank")), is_refused);
  EXPECT_THAT(strict.requests(), IsEmpty());
  EXPECT_THAT(load(strict.ca().Issue("rank")), Loads(stored));
}

TEST_F(TlsTest, AServerNameChangesOnlyWhatIsVerified) {
  mock_vault::Server named({.names = {"vault.example"}});
  named.Put("secret/nccl", stored);
  const Env env = {{"VAULT_ADDR", named.address()}, {"VAULT_CACERT", named.ca_file()}};
  EXPECT_THAT(LoadWith(With(env, {{"VAULT_TLS_SERVER_NAME", "vault.example"}})), Loads(stored));
  EXPECT_EQ("https://" + named.requests().at(0).headers.at("host"), named.address());
  EXPECT_THAT(LoadWith({{"VAULT_TLS_SERVER_NAME", "vault.example"}}),
              FailsWith(ErrorKind::kConnection, "another host name"));
  EXPECT_THAT(LoadWith({{"VAULT_TLS_SERVER_NAME", "vault.example:8200/"}}),
              FailsWith(ErrorKind::kSettings, "VAULT_TLS_SERVER_NAME"));
}

TEST_F(TlsTest, SkippingVerificationWarns) {
  EXPECT_THAT(LoadWith({{"VAULT_CACERT", ""}, {"VAULT_SKIP_VERIFY", "true"}}), Loads(stored));
  EXPECT_THAT(progress.warnings, ElementsAre(HasSubstr("VAULT_SKIP_VERIFY")));
}

std::string WithPassphrase(const std::string& key_pem) {
  BIO* in = BIO_new_mem_buf(key_pem.c_str(), -1);
  BIO* out = BIO_new(BIO_s_mem());
  EVP_PKEY* key = PEM_read_bio_PrivateKey(in, nullptr, nullptr, nullptr);
  char passphrase[] = "passphrase";
  PEM_write_bio_PrivateKey(out, key, EVP_aes_128_cbc(), nullptr, 0, nullptr, passphrase);
  std::string pem(BIO_pending(out), '\0');
  BIO_read(out, pem.data(), static_cast<int>(pem.size()));
  EVP_PKEY_free(key);
  BIO_free(in);
  BIO_free(out);
  return pem;
}

TEST_F(TlsTest, AnUnusableClientKeyIsNamed) {
  const mock_vault::KeyPair pair = vault.ca().Issue("rank");
  const auto load = [&](const std::string& certificate, const std::string& key) {
    return LoadWith({{"VAULT_CLIENT_CERT", folder.Write("cert.pem", certificate)},
                     {"VAULT_CLIENT_KEY", folder.Write("key.pem", key)}});
  };
  const std::map<std::string, std::string> cases = {
      {vault.ca().Issue("other").key_pem, "does not match"},
      {WithPassphrase(pair.key_pem), "needs a passphrase"},
      {pair.certificate_pem, "no PEM private key"},
      {"", "it is empty"}};
  for (const auto& [key, cause] : cases) {
    EXPECT_THAT(load(pair.certificate_pem, key), FailsWith(ErrorKind::kCredential, cause));
  }
  EXPECT_THAT(load(pair.key_pem, pair.key_pem),
              FailsWith(ErrorKind::kCredential, "no PEM certificate"));
  EXPECT_THAT(LoadWith({{"VAULT_CLIENT_KEY", "key.pem"}}),
              FailsWith(ErrorKind::kSettings, "set both"));
}

TEST_F(TlsTest, TheAgentsAddressWinsAndMayBeASocket) {
  mock_vault::Server agent({.unix_socket = folder.Path("agent sock")});
  agent.Put("secret/nccl", {{"FROM", "agent"}});
  EXPECT_THAT(LoadWith({{"VAULT_AGENT_ADDR", agent.address() + "/"}}),
              Loads(Env{{"FROM", "agent"}}));
  EXPECT_THAT(LoadWith({{"VAULT_AGENT_ADDR", "unix://"}}),
              FailsWith(ErrorKind::kSettings, "VAULT_AGENT_ADDR"));
}

TEST_F(TlsTest, ADeadProxyIsNamedWithoutItsPassword) {
  const std::string port = std::to_string(mock_vault::Server().port());
  const Result<Snapshot> snapshot = LoadWith(
      {{"VAULT_PROXY_ADDR", "http://user:marked@127.0.0.1:" + port}, {"VAULT_MAX_RETRIES", "0"}});
  ASSERT_THAT(snapshot, FailsWith(ErrorKind::kUnavailable, "the proxy in VAULT_PROXY_ADDR"));
  EXPECT_THAT(snapshot.error().message, Not(HasSubstr("marked")));
}

TEST_F(TlsTest, AProxysRefusalIsNamedAndNotRetried) {
  for (const std::string status : {"403", "407"}) {
    const CannedServer proxy("HTTP/1.1 " + status + " No\r\nContent-Length: 0\r\n\r\n");
    const Result<Snapshot> snapshot =
        LoadWith({{"VAULT_PROXY_ADDR", "http://user:marked@" + proxy.authority()}});
    ASSERT_THAT(snapshot, FailsWith(ErrorKind::kConnection,
                                    "VAULT_PROXY_ADDR (HTTP " + status + "); check the proxy's"));
    EXPECT_THAT(snapshot.error().message, Not(HasSubstr("marked")));
  }
  EXPECT_EQ(clock.now, 0s);
}

TEST_F(TlsTest, ARetryLeavesAFailingNodesConnection) {
  vault.Mount("old", 1);
  vault.Put("old/nccl", stored);
  vault.AddFault({.status = 503});
  ASSERT_THAT(LoadPath("old/nccl"), Loads(stored));
  const std::vector<mock_vault::Request> requests = vault.requests();
  EXPECT_NE(requests.at(0).client_port, requests.at(1).client_port);
  EXPECT_EQ(requests.at(1).client_port, requests.at(3).client_port);
}

}  // namespace
}  // namespace env_vault
