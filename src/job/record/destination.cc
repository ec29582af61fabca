#include "job/record/destination.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/home.h"
#include "base/text.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr Duration kRecordLife = std::chrono::days(90);

}  // namespace

std::string LabelOfJob(const std::string& job) { return job.empty() ? "no-job" : AsLabel(job); }

RecordDestination RecordDestination::Of(const Settings& settings, bool is_launched) {
  if (settings.report == kReportToStderr) return {kStderr};
  if (IsNone(settings.report)) return {};
  if (!settings.report.empty()) {
    std::string folder = AbsolutePath(settings.report);
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    return {kNamedFolder, folder};
  }
  if (!is_launched) return {};
  if (settings.state_home.starts_with('/'))
    return {kDefaultFolder, settings.state_home + "/nccl-vault"};
  const std::string home = HomeFolder(settings.auth.home);
  if (!home.starts_with('/')) return {};
  return {kDefaultFolder, home + "/.local/state/nccl-vault"};
}

Status RecordDestination::MakeFolder() const {
  return MakeFolders(folder, kind == kDefaultFolder ? 0700 : 0777);
}

// Every launcher of every node comes here, and the folder may be large and far away.
void RecordDestination::RemoveOld() const {
  if (kind != kDefaultFolder) return;
  const std::string stamp = folder + "/.swept";
  if (AgeOfOwnFile(stamp).value_or(Duration::max()) < std::chrono::days(1)) return;
  const FileDescriptor file(open(stamp.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid() || futimens(file.get(), nullptr) != 0) return;
  for (const std::string& name : ListFolder(folder)) {
    const std::string path = Concat(folder, "/", name);
    if (name.ends_with(kRecordFileSuffix) && AgeOfOwnFile(path) > kRecordLife) unlink(path.c_str());
  }
}

}  // namespace env_vault
