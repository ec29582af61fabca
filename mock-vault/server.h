#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "mock-vault/certificates.h"
#include "mock-vault/faults.h"
#include "mock-vault/logins.h"
#include "mock-vault/messages.h"
#include "mock-vault/token_store.h"

namespace mock_vault {

struct Options {
  bool tls = true;
  std::vector<std::string> names = {"127.0.0.1", "localhost"};  // In its certificate.
  int port = 0;                                                 // 0 is any free port.
  // A client certificate is always asked for, and verified against ca(). With this, the handshake
  // fails without a good one.
  bool require_client_certificate = false;
  std::string unix_socket;  // Listens here in place of a port, and without TLS.
};

// A Vault on 127.0.0.1, with KV v2 mounted at secret/. It listens once constructed. Any thread may
// call any method; misuse throws. The contract tests in tests/real hold it to Vault's behaviour.
//
// cpp-httplib makes the whole process ignore SIGPIPE.
class Server {
 public:
  static constexpr char kRootToken[] = "hvs.mock-root-token";

  explicit Server(const Options& options = {});
  ~Server();

  std::string address() const;
  int port() const;
  const std::string& ca_file() const;
  const CertificateAuthority& ca() const;

  void Mount(const std::string& path, int kv_version);

  // Paths are those of `vault kv`: "secret/nccl". Returns the new version, or 0 on KV v1.
  int Put(const std::string& path, const Data& data);
  // `json` is served byte for byte, valid or not.
  int PutRaw(const std::string& path, const std::string& json);
  void Delete(const std::string& path, int version);
  void Destroy(const std::string& path, int version);
  // Both apply to later writes. By default ten versions are kept, for ever.
  void SetMaxVersions(const std::string& path, int count);
  void SetDeleteAfter(const std::string& path, std::chrono::seconds delay);

  // The API then refuses a write to this KV v2 mount that names no version.
  void RequireCas(const std::string& mount);

  // Moves the clock behind created_time, deletion, the Date header and token expiry.
  void SetClockOffset(std::chrono::nanoseconds offset);

  std::string CreateToken(const TokenOptions& options);
  void Revoke(const std::string& token);
  void SetSealed(bool sealed);

  void AddRole(const Role& role);
  // Service tokens that a login issued, and that are neither revoked nor expired.
  size_t LiveLoginTokens() const;

  // Faults queue up, and each takes as many requests as its `times`.
  void AddFault(Fault fault);
  void ClearFaults();

  // A request is logged when it arrives, before any reply.
  std::vector<Request> requests() const;
  void ClearRequests();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mock_vault
