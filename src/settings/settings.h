#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/progress.h"
#include "base/result.h"
#include "base/text.h"
#include "base/wiping.h"
#include "settings/environment.h"
#include "settings/facts.h"
#include "settings/headers.h"
#include "settings/launch.h"
#include "settings/name_filter.h"
#include "settings/secret_path.h"

namespace env_vault {

// A URL here may carry a password, so messages name its variable and never quote it.
struct ConnectionSettings {
  std::string address;
  std::string agent_address;
  bool allow_http = false;
  bool disable_redirects = false;
  std::string vault_namespace;
  std::vector<Header> headers;
  std::string correlation_id;  // It names the job in Vault's audit log.
  std::string proxy_address;
  std::string vault_http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<int64_t> max_retries;  // Without it, as many are made as fit the deadline.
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
  std::string method = "token";
  std::string mount;
  std::string role;
  std::string credential_file;
  WipedText token;
  std::string token_file;
  std::string injected_token_file = "/vault/secrets/token";
  std::string home;
};

struct KvSettings {
  std::vector<SecretPath> paths = {{"secret/nccl"}};  // PINNED has been applied to them.
  bool pins_are_unused = false;                       // PINNED is set, but lists none of the paths.
  std::optional<WallTime> as_of;
  std::string mount;
  int version = 0;  // With 0, the load finds it out.
};

struct CacheSettings {
  std::string folder;
  WipedText key;
  Duration ttl = std::chrono::seconds(60);
  Duration stale_if_error{};
};

inline constexpr std::string_view kReportToStderr = "stderr";

enum class Precedence { kVault, kEnvironment };

// This is what docs/settings.md describes, parsed. An empty string is an unset variable.
struct Settings {
  ConnectionSettings connection;
  TlsSettings tls;
  AuthSettings auth;
  KvSettings kv;
  CacheSettings cache;
  Precedence precedence = Precedence::kVault;
  NameFilter overrides;
  Facts facts;
  NameFilter exports;
  std::string next_plugin;
  std::string report;  // It is a folder, or kReportToStderr.
  Launch launch;
  Duration timeout = std::chrono::seconds(30);

  bool ExportsAuto() const { return std::ranges::count(exports.patterns, "auto") > 0; }
  bool Chains() const { return !next_plugin.empty() && ToLower(next_plugin) != "none"; }

  // These say how to report a failure, so they hold even if ParseSettings fails.
  bool required = false;
  std::string printable_paths;
  std::vector<std::string>
      quoted;  // Other programs read these variables too, so they stay as they are.
  std::vector<std::string_view> from_bao;  // These VAULT_ settings came from their BAO_ twins.
};

// Fills `settings`, and warns of each NCCL_ENV_VAULT_* name that is no setting.
Status ParseSettings(const Environment& environment, Reporter& reporter, Settings& settings);

// Gives `message` with the names of the variables that were really read, where those were BAO_
// ones.
std::string WithNamesAsSet(std::string message, const Settings& settings);

// Lists every variable that ParseSettings reads, but for the BAO_ twins.
const std::vector<std::string_view>& SettingNames();

// Says whether `name` would configure the plugin or Vault's own tools, if it were in the
// environment.
bool IsSettingName(std::string_view name);

}  // namespace env_vault
