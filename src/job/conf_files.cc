#include "job/conf_files.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "job/fallback.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

constexpr size_t kMaxConfBytes = 1023;  // NCCL cuts each name and value to this many.

constexpr int kFirstWithConfFileVariable = 22300;
// From this release on, the user's file is found through HOME, and a line may end in CR LF.
constexpr int kFirstToUseHome = 23003;
constexpr size_t kItsLongestLine = 4095;

using Paths = std::vector<std::string>;

WipedText Read(const std::string& path, std::vector<std::string>& warnings) {
  if (path == "/dev/null") return {};
  const Result<std::optional<WipedText>> text = ReadFileIfPresent(path, kMaxConfFileBytes);
  if (!text.ok())
    warnings.push_back(Concat("cannot read ", QuotedPath(path), ": ", text.error().message));
  if (!text.ok() || !*text) return {};
  const std::string_view bytes = (*text)->view();
  if (bytes.find('\0') != std::string_view::npos || bytes.starts_with(kByteOrderMark)) {
    warnings.push_back(Quoted(path) +
                       " is binary, or has UTF-16 or a byte order mark, which the host misreads; "
                       "save it as plain UTF-8");
  }
  return **text;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// A path is empty if there is no such folder.
struct Candidates {
  std::string in_home, in_database_home, system;

  Paths All() const { return {in_home, in_database_home, system}; }
};

std::string NamedFile(const Environment& environment, const JobLibrary& library) {
  const bool is_ignored =
      library.kind != Library::kUnknown && library.version < kFirstWithConfFileVariable;
  return is_ignored ? "" : std::string(FindVariable(environment, "NCCL_CONF_FILE").value_or(""));
}

Candidates CandidatesFor(std::string_view file, bool in_homes, const Environment& environment,
                         const std::string& database_home, const std::string& system_folder) {
  const std::string system = Concat(system_folder, "/", file);
  if (!in_homes) return {.system = system};
  const std::optional<std::string_view> home = FindVariable(environment, "HOME");
  return {home ? Concat(*home, "/.", file) : "",
          database_home.empty() ? "" : Concat(database_home, "/.", file), system};
}

// Gives the first of the plugin's settings that `file` would change, had it been read first.
std::string FirstDifference(const Environment& file, const Environment& own,
                            const Environment& used) {
  for (const auto& [name, value] : file) {
    if (IsSettingName(name) && !own.contains(name) && FindVariable(used, name) != value)
      return name;
  }
  return "";
}

}  // namespace

// Reads exactly as the host does, or `check` would pass what a job then fails. Nothing is trimmed
// or unquoted, and the first value of a name counts.
Environment ParseConfFile(std::string_view text, bool is_recent) {
  Environment values;
  while (!text.empty()) {
    const std::string_view most = is_recent ? text.substr(0, kItsLongestLine) : text;
    std::string_view line = most.substr(0, most.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, most.size()));
    line = line.substr(0, line.find('\0'));
    if (is_recent && line.ends_with('\r')) line.remove_suffix(1);
    const size_t equals = line.find('=');
    if (line.starts_with('#') || equals == 0 || equals == std::string_view::npos) continue;
    values.emplace(line.substr(0, std::min(equals, kMaxConfBytes)),
                   line.substr(equals + 1, kMaxConfBytes));
  }
  return values;
}

std::string WhyNotInConfFile(std::string_view value) {
  return WhyNotOnOneLine(value, kMaxConfBytes, "a conf file");
}

ConfFiles ReadConfFiles(const Environment& environment, const JobLibrary& library,
                        const ConfFolders& folders) {
  const bool is_known = library.kind != Library::kUnknown;
  const bool is_recent = !is_known || library.version >= kFirstToUseHome;
  const std::string named = NamedFile(environment, library);
  const bool in_homes = named.empty();
  const std::string home = in_homes && !(is_known && is_recent) ? folders.database_home() : "";
  const Candidates nccl = CandidatesFor("nccl.conf", in_homes, environment, home, folders.system);
  const Candidates rccl = CandidatesFor("rccl.conf", in_homes, environment, home, folders.system);
  const bool is_rccl =
      is_known ? library.kind == Library::kRccl : std::ranges::none_of(nccl.All(), Exists);
  const Candidates& own = is_rccl ? rccl : nccl;
  const bool uses_home = is_known ? is_recent : Exists(own.in_home);
  const std::string& in_a_home = uses_home ? own.in_home : own.in_database_home;

  ConfFiles files{{in_homes ? in_a_home : named, own.system}};
  const WipedText users_text = Read(files.paths[0], files.warnings);
  const ConfParts system = SplitOffFallback(Read(files.paths[1], files.warnings).view());
  // A user's file may have begun as a copy of the system's. So it is all the user's, unless it
  // stands in for that file.
  const bool stands_in = !in_homes && (system.fallback.empty() || named == own.system);
  const ConfParts users =
      stands_in ? SplitOffFallback(users_text.view()) : ConfParts{std::string(users_text.view())};
  files.contents = {ParseConfFile(users.own, is_recent), ParseConfFile(system.own, is_recent)};
  files.fallback = ParseConfFile(users.fallback + system.fallback, is_recent);
  return files;
}

std::vector<std::string> WarnOfFilesPassedOver(const ConfFiles& used,
                                               const Environment& environment,
                                               const JobLibrary& library,
                                               const ConfFolders& folders) {
  const bool in_homes = NamedFile(environment, library).empty();
  const std::string home = in_homes ? folders.database_home() : "";
  const Environment values = WithConfFiles(environment, used.contents);
  std::set<std::string> seen(used.paths.begin(), used.paths.end());
  std::vector<std::string> warnings;
  for (const char* file : {"nccl.conf", "rccl.conf"}) {
    for (const std::string& path :
         CandidatesFor(file, in_homes, environment, home, folders.system).All()) {
      std::vector<std::string> of_no_concern;
      if (!seen.insert(path).second) continue;
      const ConfParts parts = SplitOffFallback(Read(path, of_no_concern).view());
      const std::string name = FirstDifference(ParseConfFile(parts.own), environment, values);
      if (name.empty()) continue;
      warnings.push_back(Concat(
          "passed over ", Quoted(path), ", which sets ", Printable(name), " differently; ",
          library.kind != Library::kUnknown ? "this library does not read it"
                                            : "give --nccl to read what the job's library reads"));
    }
  }
  return warnings;
}

std::string FactsOfConfFiles(const std::vector<Environment>& contents) {
  std::vector<std::string_view> lists;
  for (const Environment& file : contents) {
    if (file.contains(kFactsName)) lists.push_back(TextOf(file, kFactsName));
  }
  return Join(lists, "\n");
}

Environment WithConfFiles(Environment environment, const std::vector<Environment>& contents) {
  for (const Environment& file : contents) environment.insert(file.begin(), file.end());
  return environment;
}

}  // namespace env_vault
