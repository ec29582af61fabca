#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "base/secret.h"
#include "settings/environment.h"
#include "settings/secret_path.h"

namespace env_vault {

// Where Vault is, and how to reach it. URLs may carry a password, so messages name their variable.
struct ConnectionSettings {
  std::string address;
  bool allow_http = false;
  std::string vault_namespace;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<int64_t> max_retries;  // Else as many as fit the deadline.
};

struct TlsSettings {
  std::string ca_file;
  std::string ssl_cert_file;
  std::string ssl_cert_dir;
};

struct AuthSettings {
  Secret token;
  std::string token_file;
  std::string injected_token_file = "/vault/secrets/token";
  std::string home;
};

struct KvSettings {
  SecretPath path{"secret/nccl"};
  std::string mount;
  int version = 0;  // 0 to find out.
};

// What docs/settings.md describes, parsed. An empty string is an unset variable.
struct Settings {
  ConnectionSettings connection;
  TlsSettings tls;
  AuthSettings auth;
  KvSettings kv;
  Duration timeout = std::chrono::seconds(30);
};

// Warns of each NCCL_ENV_VAULT_* name that is no setting.
Result<Settings> ParseSettings(const Environment& environment, Reporter& reporter);

// These two answer even when ParseSettings fails, since they say how to report that.
bool IsRequired(const Environment& environment);
std::string DescribeRequest(const Environment& environment);

}  // namespace env_vault
