#include "job/record/destination.h"

#include <sys/stat.h>

#include <memory>

#include "base/file.h"
#include "base/home.h"
#include "base/text.h"
#include "base/worker.h"
#include "job/record/format.h"
#include "settings/parsers.h"

namespace env_vault {
namespace {

constexpr Duration kRecordLife = std::chrono::days(90);
constexpr Duration kLongestJob = std::chrono::days(400);
constexpr size_t kMaxSweptBytes = 16 << 20;

// A rank that has not ended may have crashed, or may still run.
bool HasExpired(const std::string& path, Duration age) {
  if (age < kRecordLife) return false;
  const Result<WipedText> text = ReadFile(path, kMaxSweptBytes);
  if (!text.ok() || !(text->empty() || text->view().starts_with(kRecordStart))) return false;
  int64_t running = 0;
  for (const std::string_view line : Split(text->view(), '\n'))
    running += Contains(line, R"("event":"init")") - Contains(line, R"("event":"finalize")");
  return running <= 0 || age > kLongestJob;
}

}  // namespace

std::string LabelOfJob(const std::string& job) { return job.empty() ? "no-job" : AsLabel(job); }

bool IsNameOfRecordFile(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '.');
  return parts.size() >= 4 && name.ends_with(kRecordFileSuffix) &&
         ParseDecimal(parts[parts.size() - 2]);
}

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

bool RecordDestination::MakeFolderInTime() const {
  const auto is_made = std::make_shared<bool>();
  const auto make = [is_made, *this] { *is_made = MakeFolder().ok(); };
  return !folder.empty() && RunOnWorker(make, Duration::zero()).ok() && *is_made;
}

// Every rank comes here, and the folder may be large and far away. Ages count up to the last sweep,
// so that one wrong clock removes nothing.
void RecordDestination::RemoveOld() const {
  if (kind != kDefaultFolder) return;
  const std::string stamp = folder + "/.swept";
  const std::optional<Duration> since = AgeOfOwnFile(stamp);
  if (since && std::chrono::abs(*since) < std::chrono::days(1)) return;
  const FileDescriptor file(open(stamp.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid() || futimens(file.get(), nullptr) != 0 || !since) return;
  for (const std::string& name : ListFolder(folder)) {
    const std::string path = Concat(folder, "/", name);
    const std::optional<Duration> age =
        IsNameOfRecordFile(name) ? AgeOfOwnFile(path) : std::nullopt;
    if (age && HasExpired(path, *age - std::max(*since, Duration()))) unlink(path.c_str());
  }
}

}  // namespace env_vault
