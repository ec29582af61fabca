#pragma once

#include <memory>
#include <string>

#include "mock-vault/certificates.h"
#include "real/support/flat_json.h"
#include "real/support/http_client.h"
#include "support/process.h"
#include "support/reserved_port.h"
#include "support/temp_dir.h"

namespace test_support {

// Real Vault from a configuration file, for what dev mode cannot do: raft, and listeners of the
// test's choice. Call REQUIRE_PEER(kVaultPeer) first. Methods throw if Vault refuses.
class VaultNode {
 public:
  explicit VaultNode(const mock_vault::CertificateAuthority& ca);

  const ReservedPort& port() const { return port_; }
  std::string address() const { return port_.Url("https"); }
  std::string ca_file() const { return folder_.Path("ca.pem"); }
  const TempDir& folder() const { return folder_; }
  Process& process() { return *process_; }

  // A listener block whose certificate has `names`. `more` is further lines for it.
  std::string TlsListener(const ReservedPort& port, const std::vector<std::string>& names,
                          const std::string& more = "") const;

  // `config` holds the storage block, and any listeners besides the one at address().
  void Start(const std::string& config);
  void AwaitListening();

  struct Keys {
    std::string unseal;
    std::string root_token;
  };
  // Initialises and unseals a new Vault, and mounts KV v2 at secret/.
  Keys Initialize();
  void Unseal(const Keys& keys);

  // With the root token, once it has one. `path` follows /v1/, and is not yet percent-encoded.
  HttpReply Send(const std::string& method, const std::string& path,
                 const std::string& json = "") const;
  FlatJson Api(const std::string& method, const std::string& path,
               const std::string& json = "") const;
  void MountVersioned(const std::string& mount) const;

  // A token that may read `api_paths`, which may be a glob, and do nothing else.
  std::string CreateReader(const std::string& api_paths) const;

 private:
  void AwaitOk(const std::string& path) const;

  mock_vault::CertificateAuthority ca_;
  TempDir folder_;
  ReservedPort port_;
  ReservedPort cluster_port_;
  std::string root_token_;
  std::unique_ptr<Process> process_;
};

}  // namespace test_support
