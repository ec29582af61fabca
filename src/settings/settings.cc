#include "settings/settings.h"

#include <algorithm>
#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "settings/values.h"

namespace env_vault {
namespace {

constexpr std::string_view kOwnPrefix = "NCCL_ENV_VAULT_";
constexpr std::string_view kPathName = "NCCL_ENV_VAULT_PATH";
constexpr std::string_view kMountName = "NCCL_ENV_VAULT_MOUNT";
constexpr std::string_view kPinnedName = "NCCL_ENV_VAULT_PINNED";
constexpr std::string_view kAsOfName = "NCCL_ENV_VAULT_AS_OF";
constexpr std::string_view kRequiredName = "NCCL_ENV_VAULT_REQUIRED";

// The token is checked only if it is the one that gets used.
Result<Secret> ParseToken(std::string_view text) { return DecodeText(text); }

Result<Duration> ParseTimeout(std::string_view text) {
  Result<Duration> timeout = ParseDuration(text);
  // As in the vault command, 0 is the default and not "for ever".
  if (timeout.ok() && *timeout == Duration::zero()) return Settings().timeout;
  return timeout;
}

Result<int> ParseKvVersion(std::string_view text) {
  if (text != "1" && text != "2") return BadValue("is neither 1 nor 2");
  return text == "1" ? 1 : 2;
}

Result<Precedence> ParsePrecedence(std::string_view text) {
  if (ToLower(text) == "vault") return Precedence::kVault;
  if (ToLower(text) == "env") return Precedence::kEnvironment;
  return BadValue("is neither vault nor env");
}

Result<const AuthMethod*> ParseAuthMethod(std::string_view text) {
  for (const AuthMethod* method :
       {&kTokenAuth, &kKubernetesAuth, &kJwtAuth, &kAppRoleAuth, &kCertAuth}) {
    if (ToLower(text) == method->name) return method;
  }
  return BadValue("is not one of token, kubernetes, jwt, approle and cert");
}

// `vault login -path` takes both kubernetes-east and auth/kubernetes-east.
Result<std::string> ParseAuthMount(std::string_view text) {
  text = Trim(text, "/");
  return ParseVaultPath(text.starts_with("auth/") ? text.substr(5) : text);
}

// Every setting, once. Where two fill one field, the later one wins.
template <typename Visitor>
void ForEachSetting(Settings& settings, Visitor visit) {
  ConnectionSettings& connection = settings.connection;
  visit("VAULT_ADDR", ParseLine, connection.address);
  visit("VAULT_AGENT_ADDR", ParseLine, connection.agent_address);
  visit("VAULT_DISABLE_REDIRECTS", ParseBoolean, connection.disable_redirects);
  visit("VAULT_NAMESPACE", ParseLine, connection.vault_namespace);
  visit("VAULT_CLIENT_TIMEOUT", ParseTimeout, settings.timeout);
  visit("VAULT_MAX_RETRIES", ParseCount, connection.max_retries);
  visit("NCCL_ENV_VAULT_ALLOW_HTTP", ParseBoolean, connection.allow_http);
  visit("VAULT_PROXY_ADDR", ParseLine, connection.proxy_address);
  visit("VAULT_HTTP_PROXY", ParseLine, connection.vault_http_proxy);
  visit("https_proxy", ParseLine, connection.https_proxy);
  visit("HTTPS_PROXY", ParseLine, connection.https_proxy);
  visit("no_proxy", ParseText, connection.no_proxy);
  visit("NO_PROXY", ParseText, connection.no_proxy);

  TlsSettings& tls = settings.tls;
  visit("VAULT_CACERT", ParseLine, tls.ca_file);
  visit("VAULT_CACERT_BYTES", ParseText, tls.ca_bytes);
  visit("VAULT_CAPATH", ParseLine, tls.ca_folder);
  visit("SSL_CERT_FILE", ParseLine, tls.ssl_cert_file);
  visit("SSL_CERT_DIR", ParseLine, tls.ssl_cert_dir);
  visit("VAULT_CLIENT_CERT", ParseLine, tls.client_cert);
  visit("VAULT_CLIENT_KEY", ParseLine, tls.client_key);
  visit("VAULT_TLS_SERVER_NAME", ParseHostName, tls.server_name);
  visit("VAULT_SKIP_VERIFY", ParseBoolean, tls.skip_verify);

  AuthSettings& auth = settings.auth;
  visit("NCCL_ENV_VAULT_AUTH", ParseAuthMethod, auth.method);
  visit("NCCL_ENV_VAULT_AUTH_MOUNT", ParseAuthMount, auth.mount);
  visit("NCCL_ENV_VAULT_ROLE", ParseLine, auth.role);
  visit("NCCL_ENV_VAULT_CREDENTIAL_FILE", ParseLine, auth.credential_file);
  visit("VAULT_TOKEN", ParseToken, auth.token);
  visit("NCCL_ENV_VAULT_TOKEN_FILE", ParseLine, auth.token_file);
  visit("HOME", ParseText, auth.home);

  KvSettings& kv = settings.kv;
  std::vector<SecretPath> pins;
  visit(kPathName, ParseSecretPaths, kv.paths);
  visit(kPinnedName, ParsePins, pins);
  visit(kMountName, ParseVaultPath, kv.mount);
  ApplyPins(pins, kv.mount, kv.paths);
  visit(kAsOfName, ParseTime, kv.as_of);

  visit("NCCL_ENV_VAULT_KV_VERSION", ParseKvVersion, kv.version);

  CacheSettings& cache = settings.cache;
  visit("NCCL_ENV_VAULT_CACHE_DIR", ParseLine, cache.folder);
  visit("NCCL_ENV_VAULT_CACHE_TTL", ParseDuration, cache.ttl);
  visit("NCCL_ENV_VAULT_STALE_IF_ERROR", ParseDuration, cache.stale_if_error);

  visit("NCCL_ENV_VAULT_PRECEDENCE", ParsePrecedence, settings.precedence);
  visit("NCCL_ENV_VAULT_EXPORT", ParseNameFilter, settings.exports);
  bool required = false;  // Only checked here; IsRequired reads it.
  visit(kRequiredName, ParseBoolean, required);
}

std::string_view TextOf(const Environment& environment, std::string_view name) {
  return Trim(environment.Find(name).value_or(""));
}

std::string PathText(const Environment& environment) {
  const std::string_view text = TextOf(environment, kPathName);
  return text.empty() ? FormatSecretPaths(KvSettings().paths) : std::string(text);
}

void WarnOfUnknownNames(const Environment& environment, Reporter& reporter) {
  const std::vector<std::string_view> known = SettingNames();
  for (const auto& [name, value] : environment.variables()) {
    if (!name.starts_with(kOwnPrefix) || Trim(value).empty() ||
        std::find(known.begin(), known.end(), name) != known.end()) {
      continue;
    }
    // NCCL_ENV_VAULT_TOKEN is more likely meant as VAULT_TOKEN than as a longer name of ours.
    const auto vaults = std::find(known.begin(), known.end(), name.substr(name.find("VAULT_")));
    reporter.Warn(Concat("ignores ", Printable(name), ", which is not a setting; did you mean ",
                         vaults != known.end() ? *vaults : NearestName(name, known), "?"));
  }
}

Status CheckLogin(const AuthSettings& auth, const TlsSettings& tls) {
  const auto needs = [&](std::string_view what) {
    return BadValue(Concat("NCCL_ENV_VAULT_AUTH=", auth.method->name, " needs ", what));
  };
  if (tls.client_cert.empty() != tls.client_key.empty()) {
    return BadValue("only one of VAULT_CLIENT_CERT and VAULT_CLIENT_KEY is set; set both");
  }
  if (auth.method->needs_role && auth.role.empty()) return needs("NCCL_ENV_VAULT_ROLE");
  if (auth.method == &kJwtAuth && auth.credential_file.empty()) {
    return needs("NCCL_ENV_VAULT_CREDENTIAL_FILE, the file that holds the JWT");
  }
  if (auth.method == &kCertAuth && tls.client_cert.empty()) {
    return needs("VAULT_CLIENT_CERT and VAULT_CLIENT_KEY");
  }
  return Ok();
}

Status CheckTogether(const Settings& settings) {
  if (settings.connection.address.empty() && settings.connection.agent_address.empty()) {
    return BadValue("VAULT_ADDR is not set; set it to Vault's address, as https://HOST:8200");
  }
  for (const SecretPath& secret : settings.kv.paths) {
    if (!settings.kv.mount.empty() || Contains(secret.path, "/")) continue;
    return BadValue(Concat(kPathName, " names no secret within a mount; write MOUNT/NAME as in ",
                           "secret/nccl, or set NCCL_ENV_VAULT_MOUNT"));
  }
  return CheckLogin(settings.auth, settings.tls);
}

}  // namespace

Result<Settings> ParseSettings(const Environment& environment, Reporter& reporter) {
  WarnOfUnknownNames(environment, reporter);
  Settings settings;
  Status status = Ok();
  ForEachSetting(settings, [&](std::string_view name, auto parse, auto& field) {
    const std::string_view text = TextOf(environment, name);
    if (text.empty() || !status.ok()) return;
    if (auto value = parse(text); value.ok()) {
      field = std::move(*value);
    } else {
      status = BadValue(Concat(name, " ", value.error().message));
    }
  });
  if (status.ok()) status = CheckTogether(settings);
  if (!status.ok()) return status.error();
  return settings;
}

bool IsRequired(const Environment& environment) {
  if (const std::string_view text = TextOf(environment, kRequiredName); !text.empty()) {
    const Result<bool> required = ParseBoolean(text);
    return !required.ok() || *required;
  }
  if (MentionsPin(PathText(environment)) || !TextOf(environment, kAsOfName).empty()) return true;
  if (TextOf(environment, kPinnedName).empty()) return false;
  // An inherited PINNED that lists other paths pins nothing.
  const Result<std::vector<SecretPath>> pins = ParsePins(TextOf(environment, kPinnedName));
  Result<std::vector<SecretPath>> paths = ParseSecretPaths(PathText(environment));
  if (!pins.ok() || !paths.ok()) return true;
  const Result<std::string> mount = ParseVaultPath(TextOf(environment, kMountName));
  ApplyPins(*pins, mount.ok() ? *mount : "", *paths);
  return MentionsPin(FormatSecretPaths(*paths));
}

std::string DescribeRequest(const Environment& environment) {
  return Printable(PathText(environment));
}

std::vector<std::string_view> SettingNames() {
  std::vector<std::string_view> names;
  Settings unused;
  ForEachSetting(unused, [&](std::string_view name, auto&&...) { names.push_back(name); });
  return names;
}

bool IsSettingName(std::string_view name) {
  if (name.starts_with("VAULT_") || name.starts_with("NCCL_ENV_")) return true;
  if (name == "NCCL_CONF_FILE") return true;  // That file may hold any of the others.
  const std::vector<std::string_view> names = SettingNames();
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace env_vault
