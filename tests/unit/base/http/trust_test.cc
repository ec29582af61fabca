#include "base/http/trust.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

constexpr char kPem[] = "-----BEGIN CERTIFICATE-----\n";

TEST(Trust, SearchesAHashedStoreBeforeReadingItsBundle) {
  const TempDir root;
  root.Write("etc/ssl/certs/0a1b2c3d.0", kPem);
  root.Write("etc/ssl/certs/ca-certificates.crt", kPem);
  Trust trust = OpenSystemStore(root.path());
  EXPECT_EQ(trust.hashed_folders, root.Path("etc/ssl/certs"));
  EXPECT_EQ(trust.pem, "");
  EXPECT_EQ(RepairTrust(trust), "a damaged certificate");
  EXPECT_EQ(trust.hashed_folders, "");
}

TEST(Trust, ReadsTheBundleOfAStoreWithoutHashedNames) {
  const TempDir root;
  EXPECT_EQ(OpenSystemStore(root.path()).pem, "");
  root.Write("etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", kPem);
  const Trust trust = OpenSystemStore(root.path());
  EXPECT_EQ(trust.hashed_folders, "");
  EXPECT_THAT(trust.pem, HasSubstr(kPem));
}

}  // namespace
}  // namespace env_vault
