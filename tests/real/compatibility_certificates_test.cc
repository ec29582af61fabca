// The bundles and certificates on which the plugin is compared with `vault kv get`.

#include "real/compatibility_fixture.h"

namespace test_support {
namespace {

class VaultCertificates : public VaultCompatibility {
 protected:
  std::string MoreListeners() override {
    const Finished made =
        RunProcess({SOURCE_DIR "/tests/real/make-odd-certificates", files_.path()});
    if (made.status != 0) throw std::runtime_error(made.err);
    std::string config;
    for (const std::string name : {"chained", "unchained", "renewed", "weak", "no-san", "person"}) {
      config += "listener \"tcp\" {\naddress = \"" + ports_[name].HostAndPort() +
                "\"\ntls_cert_file = \"" + files_.Path(name + ".pem") + "\"\ntls_key_file = \"" +
                files_.Path(name + ".key") + "\"\n}\n";
    }
    return config;
  }

  std::string Pem(const std::string& name) const {
    return ReadWholeFile(files_.Path(name + ".pem"));
  }

  Env Trusting(const std::string& bundle, const std::string& listener,
               const std::string& host = "127.0.0.1") {
    return {{"VAULT_ADDR", ports_.at(listener).Url("https", host)},
            {"VAULT_CACERT", files_.Write(mock_vault::RandomHex(8), bundle)}};
  }

 private:
  std::map<std::string, ReservedPort> ports_;
};

TEST_F(VaultCertificates, Bundles) {
  const std::string root = Pem("root");
  const std::string cut_off = Pem("old-root").substr(0, 300) + "\n";
  const std::string damaged = Pem("old-root").replace(40, 8, "AAAAAAAA");
  const std::string expired = Pem("expired");
  Compare({
      {kBoth, Trusting(root, "chained")},
      {kBoth, Trusting(cut_off + root, "chained")},
      {kBoth, Trusting(root + cut_off, "chained")},
      {kBoth, Trusting(damaged + root, "chained")},
      {kBoth, With(Trusting(root, "chained"),
                   {{"VAULT_CACERT", kUnset}, {"VAULT_CACERT_BYTES", damaged + root}})},
      {kBoth, Trusting(expired + root, "chained")},
      {kBoth, Trusting(expired + Pem("middle"), "unchained")},
      {.succeeds = kNeither,
       .env = Trusting(expired + root, "unchained"),
       .cause = "an expired certificate"},
      {.succeeds = kNeither, .env = Trusting(expired, "chained"), .cause = "has expired"},
      {.succeeds = kNeither, .env = Trusting(cut_off, "chained"), .cause = "damaged certificate"},
      {.succeeds = kNeither,
       .env = Trusting(damaged + Pem("new-root"), "chained"),
       .cause = "is not trusted"},
  });
}

TEST_F(VaultCertificates, WhereOpenSslCannotFollowGo) {
  const std::string root = Pem("root");
  Compare({
      {kBoth, Trusting(Pem("new-root") + Pem("old-root"), "renewed")},
      {.succeeds = kOnlyVault,
       .env = Trusting(Pem("old-root") + Pem("new-root"), "renewed"),
       .difference = "Two CAs of one name",
       .cause = "two CAs with one name"},
      {.succeeds = kNeither,
       .env = Trusting(Pem("old-root"), "renewed"),
       .cause = "was not signed by"},
      {.succeeds = kOnlyVault,
       .env = Trusting(root, "weak"),
       .difference = "Weak keys",
       .cause = "too weak"},
  });
}

TEST_F(VaultCertificates, ACommonNameIsNoHostName) {
  for (const char* listener : {"no-san", "person"}) {
    const Env by_address = Trusting(Pem("root"), listener);
    for (const Env& env : {by_address, Trusting(Pem("root"), listener, "localhost"),
                           With(by_address, {{"VAULT_TLS_SERVER_NAME", "localhost"}})})
      Compare({{.succeeds = kNeither, .env = env, .cause = "names no host"}});
    Compare({{kBoth, With(by_address, {{"VAULT_SKIP_VERIFY", "1"}})}});
  }
}

}  // namespace
}  // namespace test_support
