#include "launch/folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

#include "base/file.h"
#include "base/http/url.h"
#include "base/text.h"
#include "settings/note.h"
#include "vault/cache/cache_folder.h"

namespace env_vault {
namespace {

constexpr std::string_view kOwnerPrefix = "owner.";
// The time for which an owner that cannot be seen from here is taken to live.
constexpr Duration kUnseenLife = std::chrono::days(30);
// A folder has no owner just after it was made, or if only the plugin has used it.
constexpr Duration kOwnerlessLife = std::chrono::hours(1);

// Containers may share the folders' root, and number their processes each for itself.
std::string StartOfVisibleOwners() {
  struct stat pid_namespace {};
  stat("/proc/self/ns/pid", &pid_namespace);
  return Concat(kOwnerPrefix, pid_namespace.st_ino, ".");
}

std::string FileOfOwner(const std::string& start, Owner owner, int64_t pid) {
  if (owner == Owner::kJob) return Concat(kOwnerPrefix, "job");
  return owner == Owner::kProcess ? Concat(start, "process.", pid)
                                  : Concat(start, "session.", getsid(static_cast<pid_t>(pid)));
}

bool HasOwner(const std::string& path, Duration age, const std::string& start,
              const std::set<std::string>& living) {
  std::vector<std::string> owners = ListFolder(path);
  std::erase_if(owners, [](const std::string& file) { return !file.starts_with(kOwnerPrefix); });
  if (owners.empty()) return age < kOwnerlessLife;
  return std::ranges::any_of(owners, [&](const std::string& file) {
    return file.starts_with(start) ? living.contains(file) : age < kUnseenLife;
  });
}

}  // namespace

Status ClaimFolder(const std::string& path, Owner owner) {
  const Result<CacheFolder> folder = CacheFolder::Open(path);
  if (!folder.ok()) return folder.error();
  return folder->Replace(FileOfOwner(StartOfVisibleOwners(), owner, getpid()), "", "");
}

void RemoveAbandonedFolders(const std::string& root) {
  // A launcher that starts meanwhile is not among the processes, so its folder must not be judged.
  std::vector<std::string> names = ListFolder(root);
  std::erase_if(names, std::not_fn(IsHandOverFolderName));
  const std::string start = StartOfVisibleOwners();
  std::vector<int64_t> pids;
  std::set<std::string> living;
  for (const std::string& name : ListFolder("/proc")) {
    const std::optional<int64_t> pid = ParseDecimal(name);
    if (!pid) continue;
    pids.push_back(*pid);
    for (const Owner owner : {Owner::kProcess, Owner::kSession})
      living.insert(FileOfOwner(start, owner, *pid));
  }
  std::erase_if(names, [&](const std::string& name) {
    const std::string path = Concat(root, "/", name);
    const std::optional<Duration> age = AgeOfOwnFile(path);
    return !age || pids.empty() || HasOwner(path, *age, start, living);
  });
  // A daemon outlives the process that started it, but has the note.
  for (auto pid = pids.begin(); pid != pids.end() && !names.empty(); ++pid) {
    const Result<WipedText> variables =
        ReadFile(Concat("/proc/", *pid, "/environ"), kMaxEnvironBytes);
    if (!variables.ok()) continue;
    std::erase_if(names,
                  [&](auto& name) { return Contains(variables->view(), PercentEncode(name)); });
  }
  for (const std::string& name : names) {
    std::error_code another_launchers_turn;
    std::filesystem::remove_all(Concat(root, "/", name), another_launchers_turn);
  }
}

}  // namespace env_vault
