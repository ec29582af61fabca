#pragma once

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
#include "settings/name_filter.h"
#include "settings/note.h"
#include "settings/scheduling.h"
#include "settings/secret_path.h"

namespace env_vault {

// The variables that code outside the table of settings reads or writes.
inline constexpr char kPluginName[] = "NCCL_ENV_PLUGIN";
inline constexpr char kPathName[] = "NCCL_ENV_VAULT_PATH";
inline constexpr char kPinnedName[] = "NCCL_ENV_VAULT_PINNED";
inline constexpr char kMountName[] = "NCCL_ENV_VAULT_MOUNT";
inline constexpr char kAsOfName[] = "NCCL_ENV_VAULT_AS_OF";
inline constexpr char kMirrorName[] = "NCCL_ENV_VAULT_MIRROR";
inline constexpr char kStageName[] = "NCCL_ENV_VAULT_STAGE";
inline constexpr char kFileName[] = "NCCL_ENV_VAULT_HANDOVER_FILE";
inline constexpr char kJobName[] = "NCCL_ENV_VAULT_JOB";
inline constexpr char kRequiredName[] = "NCCL_ENV_VAULT_REQUIRED";
inline constexpr char kFactsName[] = "NCCL_ENV_VAULT_FACTS";
inline constexpr char kNextName[] = "NCCL_ENV_VAULT_NEXT";
inline constexpr char kReportName[] = "NCCL_ENV_VAULT_REPORT";
inline constexpr char kRootName[] = "NCCL_VAULT_CACHE_ROOT";
inline constexpr char kEnableName[] = "NCCL_VAULT_ENABLE";
inline constexpr char kFallbackName[] = "NCCL_ENV_VAULT_FALLBACK";
inline constexpr char kNoteName[] = "NCCL_ENV_VAULT_HANDOVER";
// Other tools log every variable with NCCL in its name.
inline constexpr char kNodeNoteName[] = "ENV_VAULT_HANDOVER_KEY";
// With a name after it, this holds the user's value that a launcher has replaced or removed.
inline constexpr std::string_view kReplacedPrefix = "NCCL_ENV_VAULT_OWN_";
// Open MPI gives a rank on another node only the variables that start so.
inline constexpr char kCarrierName[] = "OMPI_ENV_VAULT_HANDOVER";

// The annotation that a pod's init container gets as its NCCL_ENV_VAULT_PATH.
inline constexpr char kPathAnnotation[] = "nccl-env-vault/path";

// A row of the table of settings.
struct Setting {
  enum Scope { kSite, kJob, kNode };
  enum Kind {
    kPlain,
    kLogin,  // Who logs in, or how.
    kFile,
    kAddress,  // A URL, which may have a password before an @.
    kOpaque,   // Text that is never shown, and may look like anything.
    kSecret,
  };

  std::string_view name;
  Scope scope;  // A job's setting never reaches another job, nor a node's another node.
  Kind kind;
  bool chooses_data = false;  // With another value, a read may give other data.

  // Says whether other programs, such as Vault's own, read it too.
  bool IsBorrowed() const { return !Contains(name, "_VAULT_"); }
};

// A URL here may carry a password, so messages name its variable and never quote it.
struct ConnectionSettings {
  std::string address;
  std::string agent_address;
  bool allow_http = false;
  bool disable_redirects = false;
  std::string vault_namespace;
  std::vector<Header> headers;
  std::string correlation_id;  // The job's name in Vault's audit log.
  std::string proxy_address;
  std::string vault_http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<int64_t> max_retries;  // By default, as many as fit the deadline.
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
  std::string token_variable = "VAULT_TOKEN";
  std::string token_file;
  std::string injected_token_file = "/vault/secrets/token";
  std::string home;
};

struct KvSettings {
  std::vector<SecretPath> paths = {{"secret/nccl"}};  // With the versions of PINNED.
  bool pins_are_unused = false;                       // PINNED is set, but lists none of the paths.
  std::map<size_t, std::string> pins_in_doubt;        // As in AppliedPins.
  std::optional<WallTime> as_of;
  std::string mount;
  int version = 0;  // 0 if the load is to find it out.

  // Says whether they name the same versions on every node and at any time.
  bool IsPinned() const;

  // Says whether the pin of the path at `index` is in doubt, and does not name the secret that the
  // path has turned out to be.
  bool IsPinOfAnother(size_t index, std::string_view its_mount, std::string_view name) const;

  // Gives the same settings for the paths at `indexes` alone.
  KvSettings Only(const std::vector<size_t>& indexes) const;
};

struct CacheSettings {
  std::string folder;
  std::string sharers;  // Only processes that have the same text here share a read.
  Duration ttl = std::chrono::seconds(60);
  Duration stale_if_error{};
};

inline constexpr std::string_view kReportToStderr = "stderr";

enum class Precedence { kVault, kEnvironment };
enum class CompareMode { kStop, kWarn, kOff };

// What docs/settings.md describes, parsed. An empty string is an unset variable.
struct Settings {
  ConnectionSettings connection;
  TlsSettings tls;
  AuthSettings auth;
  KvSettings kv;
  Environment choice;  // The variables that choose the data, as they are written.
  std::string mirror;  // An absolute path.
  std::string stage;   // Likewise.
  // The name and hash of a launcher's --file. That is the first layer, and those of `kv` follow.
  std::string file;
  // What is wrong with Vault's variables, if that matters only once Vault is asked.
  Status vault_status = Ok();
  std::string vault_warning;
  CacheSettings cache;
  HandOver hand_over;
  bool is_strict = true;
  Precedence precedence = Precedence::kVault;
  NameFilter overrides;
  Facts facts;
  ExportList exports;
  CompareMode compare = CompareMode::kStop;
  std::string next_plugin;
  std::string report;      // A folder, none, or kReportToStderr.
  std::string state_home;  // XDG_STATE_HOME.
  Scheduling scheduling;
  Duration timeout = std::chrono::seconds(30);
  bool required = false;  // Valid even if the other settings are bad.

  bool Chains() const;
  bool MayDoWithoutVault() const { return !mirror.empty() || !stage.empty() || !file.empty(); }
  size_t FileLayers() const { return file.empty() ? 0 : 1; }
};

// What the settings are wanted for.
enum class Purpose {
  kJob,       // The plugin, and the commands that see what it would see.
  kLauncher,  // As for a job, but a near miss of a name is a failure.
  kNewest,    // Today's versions, whatever a job around this process has pinned or cached.
  kChange,    // The same with no AS_OF, no mirror or stage, and no trust in KV_VERSION.
};

struct ParsedSettings {
  Settings settings;
  Status status = Ok();
  std::string printable_paths;
  // Variables in quotes that other programs read too, and that are therefore taken as they are.
  std::vector<std::string> quoted;
  std::vector<std::string> from_bao;  // The BAO_ variables that stand in for VAULT_ ones.
};

// Warns of each NCCL_ENV_VAULT_* name that is no setting.
ParsedSettings ParseSettings(const Environment& environment, Tracker& tracker,
                             Purpose purpose = Purpose::kJob);

// Gives the notes alone. A damaged one counts as none.
HandOver FindHandOver(const Environment& environment);

// Gives each variable that chooses the data, with its BAO_ twin. An unset one has empty text.
Environment ChoiceIn(const Environment& environment);

const std::vector<Setting>& AllSettings();

// Gives the row of `variable`, which may be a BAO_ twin, or null.
const Setting* FindSetting(std::string_view variable);

// Says whether `name` would configure the plugin or Vault's own tools, if it were in the
// environment.
bool IsSettingName(std::string_view name);

}  // namespace env_vault
