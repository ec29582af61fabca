#include "integration/mock_fixture.h"

namespace env_vault {
namespace {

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

}  // namespace
}  // namespace env_vault
