#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "base/secret.h"
#include "settings/auth_method.h"
#include "settings/environment.h"
#include "settings/name_filter.h"
#include "settings/secret_path.h"

namespace env_vault {

// Where Vault is, and how to reach it. URLs may carry a password, so messages name their variable.
struct ConnectionSettings {
  std::string address;
  std::string agent_address;
  bool allow_http = false;
  bool disable_redirects = false;
  std::string vault_namespace;
  std::string proxy_address;
  std::string vault_http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<int64_t> max_retries;  // Else as many as fit the deadline.
};

struct TlsSettings {
  std::string ca_file;
  std::string ca_bytes;
  std::string ca_folder;
  std::string ssl_cert_file;
  std::string ssl_cert_dir;
  std::string client_cert;
  std::string client_key;
  std::string server_name;
  bool skip_verify = false;
};

struct AuthSettings {
  const AuthMethod* method = &kTokenAuth;
  std::string mount;
  std::string role;
  std::string credential_file;
  Secret token;
  std::string token_file;
  std::string injected_token_file = "/vault/secrets/token";
  std::string home;
};

struct KvSettings {
  std::vector<SecretPath> paths = {{"secret/nccl"}};  // The layers, with PINNED applied.
  std::optional<WallTime> as_of;
  std::string mount;
  int version = 0;  // 0 to find out.
};

struct CacheSettings {
  std::string folder;
  Duration ttl = std::chrono::seconds(60);
  Duration stale_if_error{};
};

enum class Precedence { kVault, kEnvironment };

// What docs/settings.md describes, parsed. An empty string is an unset variable.
struct Settings {
  ConnectionSettings connection;
  TlsSettings tls;
  AuthSettings auth;
  KvSettings kv;
  CacheSettings cache;
  Precedence precedence = Precedence::kVault;
  NameFilter exports;
  Duration timeout = std::chrono::seconds(30);
};

// Warns of each NCCL_ENV_VAULT_* name that is no setting.
Result<Settings> ParseSettings(const Environment& environment, Reporter& reporter);

// These two answer even when ParseSettings fails, since they say how to report that.
bool IsRequired(const Environment& environment);
std::string DescribeRequest(const Environment& environment);

// Every variable that ParseSettings reads.
std::vector<std::string_view> SettingNames();

// Whether `name` would configure the plugin or Vault's own tools, if it were in the environment.
bool IsSettingName(std::string_view name);

// Whether an entry of that name may go from a secret into any environment.
inline bool MayEnterEnvironment(std::string_view name) {
  return IsVariableName(name) && !IsSettingName(name);
}

}  // namespace env_vault
