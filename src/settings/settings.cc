#include "settings/settings.h"

#include <algorithm>
#include <memory>
#include <set>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr std::string_view kOwnPrefix = "NCCL_ENV_VAULT_";
constexpr std::string_view kRecipePrefix = "NCCL_VAULT_";
constexpr std::string_view kVaultPrefix = "VAULT_";
constexpr std::string_view kBaoPrefix = "BAO_";
constexpr std::string_view kTokenName = "VAULT_TOKEN";
constexpr std::string_view kHeadersName = "VAULT_HEADERS";
constexpr std::string_view kCacheDirName = "NCCL_ENV_VAULT_CACHE_DIR";
constexpr std::string_view kKvVersionName = "NCCL_ENV_VAULT_KV_VERSION";

// The settings that are gone, and what to do in their place.
constexpr std::pair<std::string_view, std::string_view> kRemovedSettings[] = {
    {"NCCL_VAULT_APPTAINER_HOOK",
     "remove it, and give Apptainer the `bind path` lines of docs/site.md"}};

// Vault may take 30 s to elect a leader, and a job that has waited in a queue can wait for that.
constexpr Duration kLauncherTimeout = std::chrono::seconds(60);

// The values that reach Settings only together with others, or that only a recipe reads.
struct Ingredients {
  std::vector<SecretPath> pins;
  Duration timeout{};  // As in the vault command, 0 is the default and not "for ever".
  std::string unread;
};

// The token is checked only if it is the one that gets used.
Result<WipedText> ParseToken(std::string_view text) { return DecodeText(text); }

Result<int> ParseKvVersion(std::string_view text) {
  if (text != "1" && text != "2") return BadSetting("is neither 1 nor 2");
  return text == "1" ? 1 : 2;
}

Result<Precedence> ParsePrecedence(std::string_view text) {
  if (ToLower(text) == "vault") return Precedence::kVault;
  if (ToLower(text) == "env") return Precedence::kEnvironment;
  return BadSetting("is neither vault nor env");
}

Result<CompareMode> ParseCompareMode(std::string_view text) {
  if (ToLower(text) == "stop") return CompareMode::kStop;
  if (ToLower(text) == "warn") return CompareMode::kWarn;
  if (ToLower(text) == "off") return CompareMode::kOff;
  return BadSetting("is none of stop, warn and off");
}

Result<std::string> ParseFolderOrNone(std::string_view text) {
  if (IsNone(text)) return std::string();
  Result<std::string> folder = ParseLine(text);
  return folder.ok() ? AbsolutePath(*folder) : folder;
}

Result<std::string> ParseJob(std::string_view text) { return BoundedJobName(text); }

// The logins themselves know which names there are.
Result<std::string> ParseAuthMethod(std::string_view text) { return ToLower(text); }

// `vault login -path` takes both kubernetes-east and auth/kubernetes-east.
Result<std::string> ParseAuthMount(std::string_view text) {
  text = Trim(text, "/");
  return ParseVaultPath(text.starts_with("auth/") ? text.substr(5) : text);
}

// The table of settings. Where two fill one field, the later one wins.
template <typename Visitor>
void ForEachSetting(Settings& settings, Ingredients& ingredients, Visitor visit) {
  const auto row = [&](std::string_view name, auto parse, auto& field,
                       Setting::Scope scope = Setting::kSite,
                       Setting::Kind kind = Setting::kPlain) {
    visit(Setting{name, scope, kind}, parse, field);
  };
  const auto file = [&](std::string_view name, std::string& field,
                        Setting::Scope scope = Setting::kSite) {
    row(name, ParseLine, field, scope, Setting::kFile);
  };
  const auto address = [&](std::string_view name, std::string& field,
                           Setting::Scope scope = Setting::kSite) {
    row(name, ParseLine, field, scope, Setting::kAddress);
  };
  const auto choice = [&](std::string_view name, auto parse, auto& field,
                          Setting::Scope scope = Setting::kSite,
                          Setting::Kind kind = Setting::kPlain) {
    visit(Setting{name, scope, kind, true}, parse, field);
  };

  ConnectionSettings& connection = settings.connection;
  choice("VAULT_ADDR", ParseLine, connection.address, Setting::kSite, Setting::kAddress);
  choice("VAULT_AGENT_ADDR", ParseLine, connection.agent_address, Setting::kSite,
         Setting::kAddress);
  row("VAULT_DISABLE_REDIRECTS", ParseBoolean, connection.disable_redirects);
  choice("VAULT_NAMESPACE", ParseLine, connection.vault_namespace);
  row(kHeadersName, ParseHeaders, connection.headers, Setting::kSite, Setting::kSecret);
  row("VAULT_CLIENT_TIMEOUT", ParseDuration, ingredients.timeout);
  row("VAULT_MAX_RETRIES", ParseCount, connection.max_retries);
  row("NCCL_ENV_VAULT_ALLOW_HTTP", ParseBoolean, connection.allow_http);
  address("VAULT_PROXY_ADDR", connection.proxy_address);
  address("VAULT_HTTP_PROXY", connection.vault_http_proxy);
  address("https_proxy", connection.https_proxy, Setting::kNode);
  address("HTTPS_PROXY", connection.https_proxy, Setting::kNode);
  row("no_proxy", ParseText, connection.no_proxy, Setting::kNode);
  row("NO_PROXY", ParseText, connection.no_proxy, Setting::kNode);

  TlsSettings& tls = settings.tls;
  file("VAULT_CACERT", tls.ca_file);
  row("VAULT_CACERT_BYTES", ParseText, tls.ca_bytes, Setting::kSite, Setting::kOpaque);
  file("VAULT_CAPATH", tls.ca_folder);
  row("SSL_CERT_FILE", ParseLine, tls.ssl_cert_file, Setting::kNode);
  row("SSL_CERT_DIR", ParseLine, tls.ssl_cert_dir, Setting::kNode);
  file("VAULT_CLIENT_CERT", tls.client_cert);
  file("VAULT_CLIENT_KEY", tls.client_key);
  row("VAULT_TLS_SERVER_NAME", ParseHostName, tls.server_name);
  row("VAULT_SKIP_VERIFY", ParseBoolean, tls.skip_verify);

  AuthSettings& auth = settings.auth;
  row("NCCL_ENV_VAULT_AUTH", ParseAuthMethod, auth.method, Setting::kSite, Setting::kLogin);
  row("NCCL_ENV_VAULT_AUTH_MOUNT", ParseAuthMount, auth.mount, Setting::kSite, Setting::kLogin);
  row("NCCL_ENV_VAULT_ROLE", ParseLine, auth.role, Setting::kSite, Setting::kLogin);
  file("NCCL_ENV_VAULT_CREDENTIAL_FILE", auth.credential_file);
  row(kTokenName, ParseToken, auth.token, Setting::kJob, Setting::kSecret);
  file("NCCL_ENV_VAULT_TOKEN_FILE", auth.token_file);
  row("HOME", ParseText, auth.home, Setting::kNode);

  KvSettings& kv = settings.kv;
  choice(kPathName, ParseSecretPaths, kv.paths);
  choice(kPinnedName, ParsePins, ingredients.pins, Setting::kJob);
  choice(kMountName, ParseVaultPath, kv.mount);
  choice(kAsOfName, ParseTime, kv.as_of, Setting::kJob);
  choice(kKvVersionName, ParseKvVersion, kv.version);
  choice(kMirrorName, ParseFolderOrNone, settings.mirror, Setting::kSite, Setting::kFile);
  row(kFallbackName, ParseText, ingredients.unread, Setting::kNode);
  choice(kStageName, ParseFolderOrNone, settings.stage, Setting::kSite, Setting::kFile);

  CacheSettings& cache = settings.cache;
  file(kCacheDirName, cache.folder, Setting::kJob);
  row("NCCL_ENV_VAULT_CACHE_TTL", ParseDuration, cache.ttl);
  row("NCCL_ENV_VAULT_STALE_IF_ERROR", ParseDuration, cache.stale_if_error);

  row("NCCL_ENV_VAULT_PRECEDENCE", ParsePrecedence, settings.precedence);
  row("NCCL_ENV_VAULT_OVERRIDE", ParseNameFilter, settings.overrides);
  row(kFactsName, ParseFacts, settings.facts);
  row("NCCL_ENV_VAULT_EXPORT", ParseExportList, settings.exports);
  row("NCCL_ENV_VAULT_COMPARE", ParseCompareMode, settings.compare);
  row(kNextName, ParseLine, settings.next_plugin);
  row(kReportName, ParseLine, settings.report);
  row("XDG_STATE_HOME", ParseText, settings.state_home, Setting::kNode);
  row(kJobName, ParseJob, settings.scheduling.job);
  row(kRequiredName, ParseBoolean, settings.required);

  HandOver& hand_over = settings.hand_over;
  row(kNoteName, ParseNote, hand_over.note, Setting::kJob, Setting::kOpaque);
  row(kNodeNoteName, ParseNodeNote, hand_over.node, Setting::kJob, Setting::kSecret);
  choice(kFileName, ParseText, settings.file, Setting::kJob, Setting::kOpaque);
  row(kCarrierName, ParseText, ingredients.unread, Setting::kNode, Setting::kOpaque);
  file(kRootName, ingredients.unread);
  row("NCCL_VAULT_STRICT", ParseBoolean, settings.is_strict);

  row("NCCL_VAULT_ROLE_ID", ParseLine, ingredients.unread, Setting::kSite, Setting::kLogin);
  file("NCCL_VAULT_SECRET_ID_FILE", ingredients.unread);
  file("NCCL_VAULT_TOKEN_FILE", ingredients.unread);
  for (const char* name : {kEnableName, "NCCL_VAULT_NCCL", "NCCL_VAULT_PREFIX"})
    row(name, ParseText, ingredients.unread);
}

// Used as a name, a credential would reach messages, records, DNS and Vault's audit log.
bool HoldsMisplacedCredential(const Setting& setting, std::string_view text) {
  if (setting.kind == Setting::kAddress) text.remove_prefix(text.rfind('@') + 1);
  return setting.kind != Setting::kSecret && setting.kind != Setting::kOpaque &&
         HoldsCredential(text);
}

bool IsIgnored(std::string_view name, Purpose purpose) {
  // With a wrong KV_VERSION, a write would land on a KV v1 mount, as a secret of another name.
  if (name == kAsOfName || name == kKvVersionName || name == kMirrorName || name == kStageName)
    return purpose == Purpose::kChange;
  if (name == kPinnedName || name == kCacheDirName || name == kNoteName || name == kFileName)
    return purpose == Purpose::kChange || purpose == Purpose::kNewest;
  return false;
}

// Gives the name that OpenBao has for it.
std::string TwinOf(std::string_view name) {
  return name.starts_with(kVaultPrefix) ? Concat(kBaoPrefix, name.substr(kVaultPrefix.size()))
                                        : std::string(name);
}

// A job that has an address for each keeps its Vault.
bool UsesOpenBao(const Environment& environment) {
  const auto has_address = [&](std::string_view prefix) {
    return !TextOf(environment, Concat(prefix, "ADDR")).empty() ||
           !TextOf(environment, Concat(prefix, "AGENT_ADDR")).empty();
  };
  return has_address(kBaoPrefix) && !has_address(kVaultPrefix);
}

bool IsOurs(std::string_view name) {
  return name.starts_with(kOwnPrefix) || name.starts_with(kRecipePrefix);
}

// Other programs have VAULT_ names of their own, so only those that start with NCCL count.
std::string_view SettingMeantBy(const std::string& name) {
  std::vector<std::string_view> candidates;
  for (const Setting& setting : AllSettings()) {
    const bool ends_alike =
        IsOurs(name) && Contains(setting.name, kVaultPrefix) &&
        RestOfLineAfter(kVaultPrefix, setting.name) == RestOfLineAfter(kVaultPrefix, name);
    if (ends_alike) return setting.name;
    if (IsOurs(setting.name) || name.starts_with(kOwnPrefix)) candidates.push_back(setting.name);
  }
  // The prefix does not make a name long enough for two slips: modules set NCCL_ENV_VAULT_ROOT.
  const std::string_view meant = NearestName(name, candidates);
  const bool shares_prefix = name.starts_with(kOwnPrefix) && meant.starts_with(kOwnPrefix);
  const size_t start = shares_prefix ? kOwnPrefix.size() : 0;
  return NearestName(name.substr(start), {meant.substr(start)}).empty() ? "" : meant;
}

Status CheckNames(const Environment& environment, Purpose purpose, Tracker& tracker) {
  for (const auto& [name, value] : environment) {
    const std::string lower = ToLower(name);
    const bool may_be_ours = Contains(lower, "vault") || Contains(lower, "_env_");
    if (!may_be_ours || Trim(value).empty() || FindSetting(name) != nullptr ||
        name.starts_with(kReplacedPrefix))
      continue;
    const auto* removed =
        std::ranges::find(kRemovedSettings, name, [](auto row) { return row.first; });
    if (removed != std::end(kRemovedSettings)) {
      tracker.Warn(Concat("ignores ", name, ", which is no longer a setting; ", removed->second));
      continue;
    }
    const std::string_view meant = SettingMeantBy(name);
    const std::string advice = meant.empty() ? "" : Concat("; did you mean ", meant, "?");
    if (purpose == Purpose::kLauncher && !meant.empty())
      return BadSetting(Concat(Printable(name), " is not a setting", advice));
    if (name.starts_with(kOwnPrefix) || !meant.empty())
      tracker.Warn(Concat("ignores ", Printable(name), ", which is not a setting", advice));
  }
  return Ok();
}

Status CheckPaths(const KvSettings& kv) {
  for (const SecretPath& secret : kv.paths) {
    if (!kv.mount.empty() || Contains(secret.path, "/")) continue;
    return BadSetting(Concat(kPathName, " names no secret within a mount; write MOUNT/NAME as in ",
                             "secret/nccl, or set NCCL_ENV_VAULT_MOUNT"));
  }
  return Ok();
}

}  // namespace

bool KvSettings::IsPinned() const {
  return as_of || std::ranges::all_of(paths, &SecretPath::version);
}

bool KvSettings::IsPinOfAnother(size_t index, std::string_view its_mount,
                                std::string_view name) const {
  const auto doubt = pins_in_doubt.find(index);
  return doubt != pins_in_doubt.end() && WithoutApiForm(its_mount, doubt->second) != name;
}

KvSettings KvSettings::Only(const std::vector<size_t>& indexes) const {
  KvSettings part = *this;
  part.paths.clear();
  part.pins_in_doubt.clear();
  for (const size_t index : indexes) {
    if (pins_in_doubt.contains(index))
      part.pins_in_doubt[part.paths.size()] = pins_in_doubt.at(index);
    part.paths.push_back(paths[index]);
  }
  return part;
}

bool Settings::Chains() const { return !next_plugin.empty() && !IsNone(next_plugin); }

ParsedSettings ParseSettings(const Environment& environment, Tracker& tracker, Purpose purpose) {
  ParsedSettings parsed;
  Settings& settings = parsed.settings;
  Status& status = parsed.status = CheckNames(environment, purpose, tracker);
  const auto is_set = [&](std::string_view name) { return !TextOf(environment, name).empty(); };
  Ingredients ingredients;
  std::set<std::string_view> broken;
  const bool uses_bao = UsesOpenBao(environment);
  settings.scheduling = Scheduling::From(environment);
  ForEachSetting(settings, ingredients, [&](const Setting& setting, auto parse, auto& field) {
    const std::string_view name = setting.name;
    std::string variable(name);
    // As in the bao command, a twin wins even if it is empty.
    if (uses_bao && TwinOf(name) != name && environment.contains(TwinOf(name)))
      variable = parsed.from_bao.emplace_back(TwinOf(name));
    if (name == kTokenName) settings.auth.token_variable = variable;
    const std::string_view text = TextOf(environment, variable);
    if (text.empty() || IsIgnored(name, purpose)) return;
    auto value = parse(text);
    if (HoldsMisplacedCredential(setting, text)) {
      value = BadSetting(
          setting.kind == Setting::kFile
              ? "holds a token or a key; put that in a file, and give the file's name"
              : "holds a token or a key, which does not belong there; check the variable's name");
    }
    const bool quoted = IsInQuotes(text);
    if (value.ok() && !(quoted && IsOurs(name))) {
      if (quoted && name != kTokenName) parsed.quoted.push_back(variable);
      field = std::move(*value);
      return;
    }
    const std::string problem = Concat(variable, " ", quoted ? kHasQuotes : value.error().message);
    if (name == kHeadersName) {
      settings.vault_warning = "sends no extra header, because " + problem;
      return;
    }
    broken.insert(name);
    Status& first = setting.IsBorrowed() ? settings.vault_status : status;
    if (first.ok()) first = BadSetting(problem);
  });

  // Beside a mirror or a stage, Vault's variables may be a user's own, for another Vault.
  if (!settings.MayDoWithoutVault() && status.ok()) status = settings.vault_status;
  if (!settings.mirror.empty() && !settings.scheduling.tags.empty())
    AddFacts({{Fact::kTag, settings.scheduling.tags}}, settings.facts);

  if (!settings.hand_over.note) settings.hand_over.node = {};
  settings.choice = ChoiceIn(environment);
  if (purpose == Purpose::kLauncher) settings.timeout = kLauncherTimeout;
  if (ingredients.timeout != Duration::zero()) settings.timeout = ingredients.timeout;

  ConnectionSettings& connection = settings.connection;
  const auto is_correlation_id = [](const Header& one) {
    return ToLower(one.name) == "x-correlation-id";
  };
  if (std::ranges::none_of(connection.headers, is_correlation_id))
    connection.correlation_id = AsLabel(settings.scheduling.job);

  KvSettings& kv = settings.kv;
  const std::string_view written = TextOf(environment, kPathName);
  parsed.printable_paths = Printable(written.empty() ? kv.paths.front().path : written);
  if (HoldsCredential(written)) parsed.printable_paths = "the secret";
  if (!settings.file.empty() && settings.mirror.empty()) {
    kv.paths.clear();
    parsed.printable_paths = HoldsCredential(settings.file) ? "the file" : Printable(settings.file);
  }
  AppliedPins applied = ApplyPins(ingredients.pins, kv.mount, kv.paths);
  kv.pins_are_unused = !ingredients.pins.empty() && !applied.lists_one;
  kv.pins_in_doubt = std::move(applied.in_doubt);
  // An inherited PINNED that lists other paths pins nothing, but a broken setting may hide a pin.
  const bool pinned =
      is_set(kAsOfName) || broken.contains(kPinnedName) ||
      (broken.contains(kPathName) ? is_set(kPinnedName) || MentionsPin(Trim(written, "\"'"))
                                  : std::ranges::any_of(kv.paths, &SecretPath::version));
  settings.required |= is_set(kRequiredName) ? broken.contains(kRequiredName) : pinned;
  if (status.ok()) status = CheckPaths(kv);
  return parsed;
}

HandOver FindHandOver(const Environment& environment) {
  Result<Note> note = ParseNote(TextOf(environment, kNoteName));
  if (!note.ok()) return {};
  return {std::move(*note), *ParseNodeNote(TextOf(environment, kNodeNoteName))};
}

Environment ChoiceIn(const Environment& environment) {
  Environment choice;
  for (const Setting& setting : AllSettings()) {
    if (!setting.chooses_data) continue;
    for (const std::string& name : {std::string(setting.name), TwinOf(setting.name)})
      choice[name] = TextOf(environment, name);
  }
  return choice;
}

const std::vector<Setting>& AllSettings() {
  // The list is never destroyed, since a load may still run while the process exits.
  static const auto& rows = *[] {
    auto list = std::make_unique<std::vector<Setting>>();
    Settings settings;
    Ingredients ingredients;
    ForEachSetting(settings, ingredients, [&](auto row, auto&&...) { list->push_back(row); });
    return list.release();
  }();
  return rows;
}

const Setting* FindSetting(std::string_view variable) {
  const bool is_twin = variable.starts_with(kBaoPrefix);
  for (const Setting& setting : AllSettings()) {
    if (setting.name == variable || (is_twin && TwinOf(setting.name) == variable)) return &setting;
  }
  return nullptr;
}

bool IsSettingName(std::string_view name) {
  if (name == "NCCL_ENV_JSON_FILE") return false;  // The reference JSON plugin's.
  // The file in NCCL_CONF_FILE may hold any of the others.
  return name.starts_with(kVaultPrefix) || name.starts_with(kBaoPrefix) ||
         name.starts_with("NCCL_ENV_") || name == "NCCL_CONF_FILE" || FindSetting(name) != nullptr;
}

}  // namespace env_vault
