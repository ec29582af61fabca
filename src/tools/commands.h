#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "launch/outlook.h"
#include "mirror/format.h"

// Each command has a file. An error is said on stderr, and the exit status is then 1.
namespace env_vault {

struct CheckOptions {
  bool strict = false;
  bool record = false;
  bool json = false;
  std::vector<std::string> ignored;
};

struct LintOptions {
  std::vector<std::string> files;
  bool json = false;
  std::vector<std::string> ignored;
};

// The options of `diff`, `apply` and `history`.
struct ChangeOptions {
  std::string file;
  std::string path;
  bool prune = false;
  bool keep = false;
  bool reveal = false;
  bool json = false;
  bool yes = false;
  std::optional<int64_t> cas;
  int64_t count = 10;
  std::vector<std::string> ignored;
};

struct ExplainOptions {
  std::vector<std::string> sources;
  std::optional<std::string> job;
  std::optional<SecretPath> using_layer;
  bool last = false;
  bool list = false;
  bool is_diff = false;
  std::vector<std::string> diff;  // Two jobs, or none for the last two runs.
  std::string format;
  bool json = false;
};

struct ShowOptions {
  std::string file;
  bool all = false;
  bool reveal = false;
  bool json = false;
};

struct SyncOptions {
  std::string folder;
  Duration delay = kDefaultMirrorDelay;
};

Status RunCheck(const std::string& library_name, const CheckOptions& options);
Status RunShow(const Job& job, const ShowOptions& options);
Status RunExplain(const Job& job, const ExplainOptions& options, bool& differs);
Status RunLogin(const Job& job);
Status RunPin(const Job& job);
Status RunSync(const Job& job, const SyncOptions& options);
Status RunRefresh(const std::vector<std::string>& named);
// With no `file` it takes the environment.
Status RunImport(const std::optional<std::string>& file, bool as_conf);
Status RunLint(const std::string& library_name, const LintOptions& options);
Status RunDiff(const Job& job, const ChangeOptions& options, bool& differs);
// For a launcher's --file: gives its entries and its name, unless `apply` would refuse it.
Result<std::optional<Layer>> ReadFileToLaunch(const Job& job, const ChangeOptions& options);
Status RunApply(const Job& job, const ChangeOptions& options);
Status RunHistory(const Job& job, const ChangeOptions& options);

}  // namespace env_vault
