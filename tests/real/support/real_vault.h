#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mock-vault/messages.h"
#include "mock-vault/token_store.h"
#include "real/support/flat_json.h"
#include "support/process.h"
#include "support/temp_dir.h"

namespace test_support {

// Real Vault in dev mode, over TLS on a free loopback port, with KV v2 at secret/. Call
// REQUIRE_PEER(kVaultPeer) first. The methods that mock_vault::Server also has do the same here.
// They use the HTTP API and the root token, and throw if Vault refuses.
class RealVault {
 public:
  RealVault();

  std::string address() const { return "https://127.0.0.1:" + std::to_string(port_); }
  int port() const { return port_; }
  std::string ca_file() const { return folder_.Path("vault-ca.pem"); }
  const std::string& root_token() const { return root_token_; }

  // VAULT_ADDR, VAULT_CACERT and VAULT_TOKEN.
  Env ClientEnv(const std::string& token) const;

  // Runs `vault ARGUMENTS` with the root token. Slow to start; does not throw if it fails.
  Finished Cli(std::vector<std::string> arguments, const std::string& input = "") const;

  // `path` follows /v1/, and is not yet percent-encoded.
  FlatJson Api(const std::string& method, const std::string& path,
               const std::string& json = "") const;

  void Mount(const std::string& path, int kv_version) const;
  int Put(const std::string& path, const mock_vault::Data& data) const;
  int PutRaw(const std::string& path, const std::string& json) const;
  void Delete(const std::string& path, int version) const;
  void Destroy(const std::string& path, int version) const;
  void SetMaxVersions(const std::string& path, int count) const;
  void SetDeleteAfter(const std::string& path, std::chrono::seconds delay) const;

  void RequireCas(const std::string& mount) const;

  void WritePolicy(const std::string& name, const std::string& hcl) const;
  // Returns the new policy's name.
  std::string WriteReadPolicy(const std::vector<std::string>& readable,
                              bool may_write = false) const;

  // Tokens have no policy but those given: not even "default".
  std::string CreateTokenWithPolicy(const std::string& policy, int uses = 0,
                                    std::chrono::seconds ttl = {}) const;
  std::string CreateToken(const mock_vault::TokenOptions& options) const;
  void Revoke(const std::string& token) const;
  void SetSealed(bool sealed) const;

  // The audit log's requests since the last mark, such as "read secret/data/nccl". This object's
  // own requests are among them, so mark after the set-up.
  void MarkAuditLog();
  std::vector<std::string> AuditedRequests() const;
  std::string AuditLog() const;

 private:
  bool StartOnFreePort();
  std::string PrintedValue(const std::string& label) const;

  // "secret/nccl" and "data" give "secret/data/nccl". Empty on KV v1.
  std::optional<std::string> VersionedPath(const std::string& path, const std::string& kind) const;
  FlatJson PostVersioned(const std::string& path, const std::string& kind,
                         const std::string& json) const;

  TempDir folder_;
  std::unique_ptr<Process> server_;
  int port_ = 0;
  std::string root_token_;
  size_t audit_mark_ = 0;
};

}  // namespace test_support
