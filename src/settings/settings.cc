#include "settings/settings.h"

#include <algorithm>
#include <memory>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr std::string_view kOwnPrefix = "NCCL_ENV_VAULT_";
constexpr std::string_view kVaultPrefix = "VAULT_";
constexpr std::string_view kTokenName = "VAULT_TOKEN";
constexpr std::string_view kHeadersName = "VAULT_HEADERS";
constexpr std::string_view kPathName = "NCCL_ENV_VAULT_PATH";
constexpr std::string_view kPinnedName = "NCCL_ENV_VAULT_PINNED";
constexpr std::string_view kAsOfName = "NCCL_ENV_VAULT_AS_OF";
constexpr std::string_view kRequiredName = "NCCL_ENV_VAULT_REQUIRED";

// The token is checked only if it is the one that gets used.
Result<WipedText> ParseToken(std::string_view text) { return DecodeText(text); }

Result<Duration> ParseTimeout(std::string_view text) {
  Result<Duration> timeout = ParseDuration(text);
  // As in the vault command, 0 is the default and not "for ever".
  if (timeout.ok() && *timeout == Duration::zero()) return Settings().timeout;
  return timeout;
}

Result<WipedText> ParseCacheKey(std::string_view text) {
  if (text.size() >= 32) return WipedText(text);
  return BadSetting("has fewer than 32 characters; make one with `openssl rand -hex 32`");
}

Result<int> ParseKvVersion(std::string_view text) {
  if (text != "1" && text != "2") return BadSetting("is neither 1 nor 2");
  return text == "1" ? 1 : 2;
}

Result<Precedence> ParsePrecedence(std::string_view text) {
  if (ToLower(text) == "vault") return Precedence::kVault;
  if (ToLower(text) == "env") return Precedence::kEnvironment;
  return BadSetting("is neither vault nor env");
}

Result<std::string> ParseJob(std::string_view text) { return BoundedJobName(text); }

// The logins themselves know which names there are.
Result<std::string> ParseAuthMethod(std::string_view text) { return ToLower(text); }

// `vault login -path` takes both kubernetes-east and auth/kubernetes-east.
Result<std::string> ParseAuthMount(std::string_view text) {
  text = Trim(text, "/");
  return ParseVaultPath(text.starts_with("auth/") ? text.substr(5) : text);
}

// Every setting is declared here, once. Where two fill one field, the later one wins.
template <typename Visitor>
void ForEachSetting(Settings& settings, std::vector<SecretPath>& pins, Visitor visit) {
  ConnectionSettings& connection = settings.connection;
  visit("VAULT_ADDR", ParseLine, connection.address);
  visit("VAULT_AGENT_ADDR", ParseLine, connection.agent_address);
  visit("VAULT_DISABLE_REDIRECTS", ParseBoolean, connection.disable_redirects);
  visit("VAULT_NAMESPACE", ParseLine, connection.vault_namespace);
  visit(kHeadersName, ParseHeaders, connection.headers);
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
  visit(kTokenName, ParseToken, auth.token);
  visit("NCCL_ENV_VAULT_TOKEN_FILE", ParseLine, auth.token_file);
  visit("HOME", ParseText, auth.home);

  KvSettings& kv = settings.kv;
  visit(kPathName, ParseSecretPaths, kv.paths);
  visit(kPinnedName, ParsePins, pins);
  visit("NCCL_ENV_VAULT_MOUNT", ParseVaultPath, kv.mount);
  visit(kAsOfName, ParseTime, kv.as_of);
  visit("NCCL_ENV_VAULT_KV_VERSION", ParseKvVersion, kv.version);

  CacheSettings& cache = settings.cache;
  visit("NCCL_ENV_VAULT_CACHE_DIR", ParseLine, cache.folder);
  visit("NCCL_ENV_VAULT_CACHE_KEY", ParseCacheKey, cache.key);
  visit("NCCL_ENV_VAULT_CACHE_TTL", ParseDuration, cache.ttl);
  visit("NCCL_ENV_VAULT_STALE_IF_ERROR", ParseDuration, cache.stale_if_error);

  visit("NCCL_ENV_VAULT_PRECEDENCE", ParsePrecedence, settings.precedence);
  visit("NCCL_ENV_VAULT_OVERRIDE", ParseNameFilter, settings.overrides);
  visit("NCCL_ENV_VAULT_FACTS", ParseFacts, settings.facts);
  visit("NCCL_ENV_VAULT_EXPORT", ParseNameFilter, settings.exports);
  visit("NCCL_ENV_VAULT_NEXT", ParseLine, settings.next_plugin);
  visit("NCCL_ENV_VAULT_REPORT", ParseLine, settings.report);
  visit("NCCL_ENV_VAULT_JOB", ParseJob, settings.launch.job);
  visit(kRequiredName, ParseBoolean, settings.required);
}

std::string_view TextOf(const Environment& environment, std::string_view name) {
  return Trim(FindVariable(environment, name).value_or(""));
}

std::string BaoTwinOf(std::string_view name) {
  return Concat("BAO_", name.substr(kVaultPrefix.size()));
}

// A job that has an address for each keeps its Vault.
bool UsesOpenBao(const Environment& environment) {
  const auto has_address = [&](std::string_view prefix) {
    return !TextOf(environment, Concat(prefix, "ADDR")).empty() ||
           !TextOf(environment, Concat(prefix, "AGENT_ADDR")).empty();
  };
  return has_address("BAO_") && !has_address(kVaultPrefix);
}

void WarnOfUnknownNames(const Environment& environment, Reporter& reporter) {
  const std::vector<std::string_view>& known = SettingNames();
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(kOwnPrefix) || Trim(value).empty() ||
        std::find(known.begin(), known.end(), name) != known.end()) {
      continue;
    }
    // NCCL_ENV_VAULT_TOKEN is more likely meant as VAULT_TOKEN than as a longer name of ours.
    const auto vaults = std::find(known.begin(), known.end(), name.substr(name.find("VAULT_")));
    const std::string_view meant = vaults != known.end() ? *vaults : NearestName(name, known);
    reporter.Warn(Concat("ignores ", Printable(name), ", which is not a setting",
                         meant.empty() ? "" : Concat("; did you mean ", meant, "?")));
  }
}

Status CheckTogether(const Settings& settings) {
  if (settings.connection.address.empty() && settings.connection.agent_address.empty()) {
    return BadSetting("VAULT_ADDR is not set; set it to Vault's address, as https://HOST:8200");
  }
  for (const SecretPath& secret : settings.kv.paths) {
    if (!settings.kv.mount.empty() || Contains(secret.path, "/")) continue;
    return BadSetting(Concat(kPathName, " names no secret within a mount; write MOUNT/NAME as in ",
                             "secret/nccl, or set NCCL_ENV_VAULT_MOUNT"));
  }
  if (settings.tls.client_cert.empty() != settings.tls.client_key.empty()) {
    return BadSetting("only one of VAULT_CLIENT_CERT and VAULT_CLIENT_KEY is set; set both");
  }
  return Ok();
}

}  // namespace

Status ParseSettings(const Environment& environment, Reporter& reporter, Settings& settings) {
  WarnOfUnknownNames(environment, reporter);
  const auto is_set = [&](std::string_view name) { return !TextOf(environment, name).empty(); };
  std::vector<SecretPath> pins;
  std::set<std::string_view> broken;
  Status status = Ok();
  const bool uses_bao = UsesOpenBao(environment);
  settings.launch = Launch::From(environment);
  ForEachSetting(settings, pins, [&](std::string_view name, auto parse, auto& field) {
    // As in the bao command, a twin wins even if it is empty.
    const bool from_bao =
        uses_bao && name.starts_with(kVaultPrefix) && environment.contains(BaoTwinOf(name));
    if (from_bao) settings.from_bao.push_back(name);
    const std::string variable = from_bao ? BaoTwinOf(name) : std::string(name);
    const std::string_view text = TextOf(environment, variable);
    if (text.empty()) return;
    auto value = parse(text);
    const bool quoted = IsInQuotes(text);
    if (value.ok() && !(quoted && name.starts_with(kOwnPrefix))) {
      if (quoted && name != kTokenName) settings.quoted.push_back(variable);
      field = std::move(*value);
      return;
    }
    const std::string problem = Concat(variable, " ", quoted ? kHasQuotes : value.error().message);
    if (name == kHeadersName) return reporter.Warn("sends no extra header, because " + problem);
    broken.insert(name);
    if (status.ok()) status = BadSetting(problem);
  });

  ConnectionSettings& connection = settings.connection;
  const auto is_correlation_id = [](const Header& one) {
    return ToLower(one.name) == "x-correlation-id";
  };
  if (std::ranges::none_of(connection.headers, is_correlation_id))
    connection.correlation_id = AsLabel(settings.launch.job);

  KvSettings& kv = settings.kv;
  const std::string_view written = TextOf(environment, kPathName);
  settings.printable_paths = Printable(written.empty() ? kv.paths.front().path : written);
  kv.pins_are_unused = !pins.empty() && !ApplyPins(pins, kv.mount, kv.paths);
  // An inherited PINNED that lists other paths pins nothing, but a broken setting may hide a pin.
  const bool pinned =
      is_set(kAsOfName) || broken.contains(kPinnedName) ||
      (broken.contains(kPathName) ? is_set(kPinnedName) || MentionsPin(Trim(written, "\"'"))
                                  : std::ranges::any_of(kv.paths, &SecretPath::version));
  settings.required |= is_set(kRequiredName) ? broken.contains(kRequiredName) : pinned;
  return status.ok() ? CheckTogether(settings) : status;
}

std::string WithNamesAsSet(std::string message, const Settings& settings) {
  const auto is_in_name = [&](size_t at) {
    return at < message.size() && IsVariableName({&message[at], 1});
  };
  for (const std::string_view name : settings.from_bao) {
    for (size_t at = 0; (at = message.find(name, at)) != std::string::npos; ++at) {
      if (!is_in_name(at - 1) && !is_in_name(at + name.size()))
        message.replace(at, name.size(), BaoTwinOf(name));
    }
  }
  return message;
}

const std::vector<std::string_view>& SettingNames() {
  // The list is never destroyed, since a load may still run while the process exits.
  static const auto& names = *[] {
    auto list = std::make_unique<std::vector<std::string_view>>();
    Settings unused;
    ForEachSetting(unused, unused.kv.paths, [&](auto name, auto&&...) { list->push_back(name); });
    return list.release();
  }();
  return names;
}

bool IsSettingName(std::string_view name) {
  // The file in NCCL_CONF_FILE may hold any of the others.
  return name.starts_with(kVaultPrefix) || name.starts_with("BAO_") ||
         name.starts_with("NCCL_ENV_") || name == "NCCL_CONF_FILE" ||
         std::ranges::count(SettingNames(), name) > 0;
}

}  // namespace env_vault
