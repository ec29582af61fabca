#include "real/support/real_vault.h"

#include <sstream>
#include <stdexcept>

#include "real/support/http_client.h"
#include "real/support/peers.h"
#include "support/reserved_port.h"

namespace test_support {
namespace {

using mock_vault::JsonObject;
using mock_vault::JsonString;

constexpr int kStartAttempts = 5;
constexpr char kAuditFile[] = "audit.log";

std::string GoDuration(std::chrono::seconds time) { return std::to_string(time.count()) + "s"; }

std::string VersionList(int version) { return R"({"versions":[)" + std::to_string(version) + "]}"; }

HttpReply SendAsRoot(const RealVault& vault, const std::string& method, const std::string& path,
                     const std::string& json = "") {
  return SendHttp({.method = method,
                   .url = vault.address() + "/v1/" + EncodeUrlPath(path),
                   .headers = {"X-Vault-Token: " + vault.root_token()},
                   .body = json,
                   .ca_file = vault.ca_file()});
}

// A new KV v2 mount refuses requests until it has upgraded its empty storage.
void AwaitVersionedMount(const RealVault& vault, const std::string& mount) {
  if (!WaitUntil([&] { return SendAsRoot(vault, "GET", mount + "/config").status == 200; })) {
    throw std::runtime_error("Vault's mount " + mount + " did not become ready");
  }
}

}  // namespace

RealVault::RealVault() {
  for (int attempt = 1; !StartOnFreePort(); ++attempt) {
    if (attempt == kStartAttempts) throw std::runtime_error("Vault ended:\n" + server_->Err());
  }
  root_token_ = PrintedValue("Root Token: ");
  AwaitVersionedMount(*this, "secret");
  Api("PUT", "sys/audit/file",
      R"({"type":"file","options":)" + JsonObject({{"file_path", folder_.Path(kAuditFile)}}) + "}");
  MarkAuditLog();
}

// Trusts only what this very process prints: another may have taken the port.
bool RealVault::StartOnFreePort() {
  port_ = FreeLoopbackPort();
  server_ = std::make_unique<Process>(std::vector<std::string>{
      PeerPath(kVaultPeer), "server", "-dev-tls", "-dev-tls-cert-dir=" + folder_.path(),
      "-dev-no-store-token", "-dev-listen-address=127.0.0.1:" + std::to_string(port_)});
  const bool settled = WaitUntil([this] {
    return !server_->Running() ||
           server_->Out().find("Development mode should NOT be used") != std::string::npos;
  });
  if (!settled) throw std::runtime_error("Vault did not start:\n" + server_->Err());
  return server_->Running();
}

std::string RealVault::PrintedValue(const std::string& label) const {
  const std::string out = server_->Out();
  const size_t at = out.find(label);
  if (at == std::string::npos) throw std::runtime_error("Vault did not print " + label);
  std::string value;
  std::istringstream(out.substr(at + label.size())) >> value;
  return value;
}

Env RealVault::ClientEnv(const std::string& token) const {
  return {{"VAULT_ADDR", address()}, {"VAULT_CACERT", ca_file()}, {"VAULT_TOKEN", token}};
}

Finished RealVault::Cli(std::vector<std::string> arguments, const std::string& input) const {
  arguments.insert(arguments.begin(), PeerPath(kVaultPeer));
  return RunProcess(arguments, ClientEnv(root_token_), input);
}

FlatJson RealVault::Api(const std::string& method, const std::string& path,
                        const std::string& json) const {
  const HttpReply reply = SendAsRoot(*this, method, path, json);
  if (!reply.error.empty() || reply.status / 100 != 2) {
    throw std::runtime_error(method + " " + path + " gave " + std::to_string(reply.status) + ": " +
                             reply.error + reply.body);
  }
  return reply.body.empty() ? FlatJson{} : FlattenJson(reply.body);
}

void RealVault::Mount(const std::string& path, int kv_version) const {
  Api("POST", "sys/mounts/" + path,
      kv_version == 2 ? R"({"type":"kv-v2"})" : R"({"type":"kv","options":null})");
  if (kv_version == 2) AwaitVersionedMount(*this, path);
}

std::optional<std::string> RealVault::VersionedPath(const std::string& path,
                                                    const std::string& kind) const {
  FlatJson mount = Api("GET", "sys/internal/ui/mounts/" + path);
  if (mount["data.options.version"] != "2") return std::nullopt;
  return std::string(path).insert(mount.at("data.path").size(), kind + "/");
}

FlatJson RealVault::PostVersioned(const std::string& path, const std::string& kind,
                                  const std::string& json) const {
  const auto api_path = VersionedPath(path, kind);
  if (!api_path) throw std::invalid_argument(path + " is on KV v1: it has no versions");
  return Api("POST", *api_path, json);
}

int RealVault::Put(const std::string& path, const mock_vault::Data& data) const {
  return PutRaw(path, JsonObject(data));
}

int RealVault::PutRaw(const std::string& path, const std::string& json) const {
  if (const auto api_path = VersionedPath(path, "data")) {
    return std::stoi(Api("POST", *api_path, R"({"data":)" + json + "}").at("data.version"));
  }
  Api("POST", path, json);
  return 0;
}

void RealVault::Delete(const std::string& path, int version) const {
  PostVersioned(path, "delete", VersionList(version));
}

void RealVault::Destroy(const std::string& path, int version) const {
  PostVersioned(path, "destroy", VersionList(version));
}

void RealVault::SetMaxVersions(const std::string& path, int count) const {
  PostVersioned(path, "metadata", JsonObject({{"max_versions", std::to_string(count)}}));
}

void RealVault::SetDeleteAfter(const std::string& path, std::chrono::seconds delay) const {
  PostVersioned(path, "metadata", JsonObject({{"delete_version_after", GoDuration(delay)}}));
}

void RealVault::WritePolicy(const std::string& name, const std::string& hcl) const {
  Api("PUT", "sys/policies/acl/" + name, JsonObject({{"policy", hcl}}));
}

std::string RealVault::CreateTokenWithPolicy(const std::string& policy, int uses,
                                             std::chrono::seconds ttl) const {
  std::ostringstream json;
  json << R"({"no_default_policy":true,"policies":[)" << JsonString(policy) << R"(],"num_uses":)"
       << uses << R"(,"ttl":)" << JsonString(GoDuration(ttl)) << "}";
  return Api("POST", "auth/token/create", json.str()).at("auth.client_token");
}

std::string RealVault::WriteReadPolicy(const std::vector<std::string>& readable,
                                       bool may_write) const {
  std::string hcl = "# Vault refuses a policy with no text.\n";
  for (const std::string& path : readable) {
    hcl.append("path ").append(JsonString(path)).append(R"( { capabilities = ["read")");
    hcl.append(may_write ? R"(, "create", "update")" : "").append("] }\n");
  }
  std::string policy = "read-" + mock_vault::RandomHex(8);
  WritePolicy(policy, hcl);
  return policy;
}

std::string RealVault::CreateToken(const mock_vault::TokenOptions& options) const {
  return CreateTokenWithPolicy(WriteReadPolicy(options.readable, options.may_write), options.uses,
                               options.ttl);
}

void RealVault::RequireCas(const std::string& mount) const {
  Api("POST", mount + "/config", R"({"cas_required":true})");
}

void RealVault::Revoke(const std::string& token) const {
  Api("POST", "auth/token/revoke", JsonObject({{"token", token}}));
}

void RealVault::SetSealed(bool sealed) const {
  if (sealed) {
    Api("PUT", "sys/seal");
  } else {
    Api("PUT", "sys/unseal", JsonObject({{"key", PrintedValue("Unseal Key: ")}}));
  }
}

// Vault writes a request's lines before it replies, so the log never lags behind a client.
// Vault may be in the middle of a line, so the mark goes where that began.
void RealVault::MarkAuditLog() {
  audit_mark_ = ReadWholeFile(folder_.Path(kAuditFile)).rfind('\n') + 1;
}

std::string RealVault::AuditLog() const {
  return ReadWholeFile(folder_.Path(kAuditFile)).substr(audit_mark_);
}

std::vector<std::string> RealVault::AuditedRequests() const {
  std::vector<std::string> requests;
  std::istringstream lines(AuditLog());
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    FlatJson entry = FlattenJson(line);
    if (entry["type"] != "request") continue;
    requests.push_back(entry["request.operation"] + " " + entry["request.path"]);
  }
  return requests;
}

}  // namespace test_support
