// The mock's logins, checked against both it and real Vault.
#include <gmock/gmock.h>

#include "real/contract_backend.h"
#include "real/support/real_logins.h"

namespace test_support::login_contract {

using mock_vault::Data;
using mock_vault::Role;
using testing::StartsWith;

std::string Refused(int status, const std::string& error) {
  return std::to_string(status) + R"( {"errors":[)" + mock_vault::JsonString(error) + "]}\n";
}

template <typename Vault>
class LoginContract : public VaultContract<Vault> {
 protected:
  using VaultContract<Vault>::kIsReal;

  // `add_to_real` gets the role when the Vault is real.
  template <typename AddToReal>
  void AddRole(Role role, AddToReal add_to_real) {
    role.readable = {"secret/data/x"};
    this->vault().Put("secret/x", {});
    if constexpr (kIsReal) {
      add_to_real(this->vault(), role);
    } else {
      this->vault().AddRole(role);
    }
  }

  size_t LiveLoginTokens() {
    if constexpr (kIsReal) {
      return TokenAccessors(this->vault()).size() - 1;  // Less the root token.
    } else {
      return this->vault().LiveLoginTokens();
    }
  }

  HttpReply Post(const std::string& path, const std::string& body, const std::string& token = "") {
    return SendHttp({.method = "POST",
                     .url = this->vault().address() + "/v1/" + path,
                     .headers = {"Content-Type: application/json", "X-Vault-Token: " + token},
                     .body = body,
                     .ca_file = this->vault().ca_file(),
                     .identity_file = identity_file_});
  }

  std::string RevokeSelf(const std::string& token) {
    return Transcript(Post("auth/token/revoke-self", "", token));
  }

  // The refusal; or the token's type, once it is shown to have the role's rights and no others.
  std::string LogIn(const std::string& mount, const Data& fields) {
    const HttpReply reply = Post("auth/" + mount + "/login", mock_vault::JsonObject(fields));
    if (reply.status != 200) return Transcript(reply);
    FlatJson json = FlattenJson(reply.body);
    const bool batch = json["auth.token_type"] == "batch";
    token_ = json["auth.client_token"];
    EXPECT_THAT(token_, StartsWith(batch ? "hvb." : "hvs."));
    EXPECT_EQ(json["auth.accessor"].empty(), batch);
    EXPECT_EQ(json["auth.renewable"], batch ? "false" : "true");
    EXPECT_EQ(json["auth.lease_duration"], "2764800");
    EXPECT_EQ(json["data"], "null");
    EXPECT_EQ(this->Get("secret/data/x", token_).status, 200);
    EXPECT_EQ(this->Get("secret/data/y", token_).status, 403);
    return json["auth.token_type"];
  }

  void Present(const mock_vault::KeyPair& identity) {
    identity_file_ = folder_.Write("client.pem", identity.certificate_pem + identity.key_pem);
  }

  std::string token_;  // Of the last login that succeeded.

 private:
  TempDir folder_;
  std::string identity_file_;
};

TYPED_TEST_SUITE(LoginContract, ContractBackends, );

TYPED_TEST(LoginContract, AppRoleAndRevocation) {
  const auto log_in = [this](const std::string& role_id, const std::string& secret_id) {
    return this->LogIn("approle", {{"role_id", role_id}, {"secret_id", secret_id}});
  };
  const std::string invalid = Refused(400, "invalid role or secret ID");
  const std::string denied = Refused(403, "permission denied");
  EXPECT_EQ(log_in("service", "good"), denied);  // Nothing is mounted yet.
  this->AddRole({.method = "approle", .name = "service", .credential = "good"}, AddAppRole);
  this->AddRole({.method = "approle", .name = "batch", .credential = "good", .batch = true},
                AddAppRole);
  this->AddRole({.method = "approle", .name = "once", .credential = "good", .credential_uses = 1},
                AddAppRole);

  EXPECT_EQ(log_in("service\n", "good\n"), "service");
  EXPECT_EQ(this->LiveLoginTokens(), 1U);
  EXPECT_EQ(this->RevokeSelf(this->token_), "204 ");
  EXPECT_EQ(this->LiveLoginTokens(), 0U);
  EXPECT_EQ(this->RevokeSelf(this->token_),
            Refused(403, "2 errors occurred:\n\t* permission denied\n\t* invalid token\n\n"));

  EXPECT_EQ(log_in("batch", "good"), "batch");
  EXPECT_EQ(this->LiveLoginTokens(), 0U);
  EXPECT_EQ(this->RevokeSelf(this->token_), Refused(400, "batch tokens cannot be revoked"));
  EXPECT_EQ(this->RevokeSelf(this->vault().CreateToken({.readable = {"secret/*"}})),
            Refused(403, "1 error occurred:\n\t* permission denied\n\n"));

  EXPECT_EQ(log_in("unknown", "good"), invalid);
  EXPECT_EQ(log_in("batch", ""), Refused(400, "missing secret_id"));
  EXPECT_EQ(this->LogIn("approle", {}),
            Refused(500, "failed to determine alias name from login request"));
  EXPECT_EQ(Transcript(this->Post("auth/approle/login", R"({"role_id":)")),
            Refused(500, "malformed JSON, unclosed containers"));

  // A success clears the count of failures; five in a row lock the role out, and no other.
  for (int i = 0; i < 4; ++i) EXPECT_EQ(log_in("service", "bad"), invalid);
  EXPECT_EQ(log_in("service", "good"), "service");
  for (int i = 0; i < 5; ++i) EXPECT_EQ(log_in("service", "bad"), invalid);
  EXPECT_EQ(log_in("service", "good"), denied);
  EXPECT_EQ(log_in("once", "good"), "service");
  for (int i = 0; i < 5; ++i) EXPECT_EQ(log_in("once", "good"), invalid);
  this->AddRole({.method = "approle", .name = "once", .credential = "fresh"}, AddAppRole);
  EXPECT_EQ(log_in("once", "fresh"), denied);
}

TYPED_TEST(LoginContract, JwtAndCert) {
  const JwtIssuer issuer;
  const std::string jwt = issuer.Sign();
  this->AddRole({.method = "jwt", .mount = "site/ci", .name = "job", .credential = jwt},
                [&](const RealVault& vault, const Role& role) { AddJwtRole(vault, role, issuer); });
  EXPECT_EQ(this->LogIn("site/ci", {{"role", "job"}, {"jwt", jwt + "\n"}}), "service");
  EXPECT_EQ(this->LogIn("site/ci", {{"jwt", jwt}}), Refused(400, "missing role"));
  EXPECT_EQ(this->LogIn("site/ci", {{"role", "job"}}), Refused(400, "missing token"));
  EXPECT_EQ(this->LogIn("site/ci", {{"role", "x"}, {"jwt", jwt}}),
            Refused(400, R"(role "x" could not be found)"));
  EXPECT_EQ(this->LogIn("site/ci", {{"role", "job"}, {"jwt", JwtIssuer().Sign()}}),
            Refused(400,
                    "error validating token: error verifying token signature: no known key "
                    "successfully validated the token signature"));

  mock_vault::CertificateAuthority ca;
  if constexpr (!TestFixture::kIsReal) ca = this->vault().ca();
  this->AddRole({.method = "cert", .name = "node", .credential = "gpu-1"},
                [&](const RealVault& vault, const Role& role) { AddCertRole(vault, role, ca); });
  const std::string unmatched =
      Refused(400, "failed to match all constraints for this login certificate");
  EXPECT_EQ(this->LogIn("cert", {}), Refused(400, "client certificate must be supplied"));
  this->Present(ca.Issue("gpu-1"));
  EXPECT_EQ(this->LogIn("cert", {{"name", "node"}}), "service");
  EXPECT_EQ(this->LogIn("cert", {}), "service");
  EXPECT_EQ(this->LogIn("cert", {{"name", "x"}}), unmatched);
  this->Present(ca.Issue("gpu-2"));
  EXPECT_EQ(this->LogIn("cert", {}), unmatched);
  this->Present(mock_vault::CertificateAuthority().Issue("gpu-1"));
  EXPECT_EQ(this->LogIn("cert", {}), unmatched);
}

TYPED_TEST(LoginContract, Kubernetes) {
  std::optional<RealKubernetes> cluster;
  if (TestFixture::kIsReal) REQUIRE_PEER(kKubernetesPeer);
  std::string jwt = "any.text.serves";
  this->AddRole({.method = "kubernetes", .name = "job", .credential = jwt},
                [&](const RealVault& vault, const Role& role) {
                  jwt = AddKubernetesRole(vault, role, cluster.emplace());
                });
  const auto log_in = [this](const std::string& role, const std::string& token) {
    return this->LogIn("kubernetes", {{"role", role}, {"jwt", token}});
  };
  EXPECT_EQ(log_in("job", jwt + "\n"), "service");
  EXPECT_EQ(log_in("", jwt), Refused(400, "missing role"));
  EXPECT_EQ(log_in("job", ""), Refused(400, "missing jwt"));
  EXPECT_EQ(log_in("x", jwt), Refused(400, R"(invalid role name "x")"));
  EXPECT_EQ(log_in("job", "garbage"), Refused(403, "permission denied"));
}

TEST(MockVaultListener, CanRequireACertificateFromItsOwnCa) {
  const TempDir folder;
  const mock_vault::Server vault({.require_client_certificate = true});
  HttpRequest request{.url = vault.address() + "/v1/secret/data/x", .ca_file = vault.ca_file()};
  const auto status_with = [&](const mock_vault::KeyPair& identity) {
    request.identity_file = folder.Write("client.pem", identity.certificate_pem + identity.key_pem);
    return SendHttp(request).status;
  };
  EXPECT_EQ(SendHttp(request).status, 0);
  EXPECT_EQ(status_with(mock_vault::CertificateAuthority().Issue("node")), 0);
  EXPECT_EQ(status_with(vault.ca().Issue("node")), 403);
}

TEST(MockVaultListener, CanUseAUnixSocket) {
  const TempDir folder;
  const std::string path = folder.Path("vault.sock");
  const mock_vault::Server vault({.unix_socket = path});
  EXPECT_EQ(vault.address(), "unix://" + path);
  EXPECT_EQ(Transcript(SendHttp({.url = "http://localhost/v1/secret/data/x", .unix_socket = path})),
            Refused(403, "permission denied"));
}

}  // namespace test_support::login_contract
