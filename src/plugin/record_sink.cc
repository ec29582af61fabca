#include "plugin/record_sink.h"

#include <sys/stat.h>

#include <climits>
#include <memory>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "plugin/record.h"

namespace env_vault {
namespace {

Error Obstacle(const char* cause) { return {ErrorKind::kSystem, cause}; }

// The folder may lie in one that others can write, so only a link of ours or of root's is followed.
Result<FileDescriptor> OpenFolder(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    for (size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      if (mkdir(path.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST &&
          end == std::string::npos)
        return LastSystemError();
    }
  }
  const bool is_link = S_ISLNK(status.st_mode);
  if (is_link && status.st_uid != geteuid() && status.st_uid != 0)
    return Obstacle("it is another user's link");
  FileDescriptor folder(
      open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | (is_link ? 0 : O_NOFOLLOW)));
  if (!folder.valid()) return LastSystemError();
  return folder;
}

// One write to a file that is open for appending is never mixed with another from this node.
Status AppendToFile(const std::string& path, const std::string& name, std::string_view line) {
  const Result<FileDescriptor> folder = OpenFolder(path);
  if (!folder.ok()) return folder.error();
  const FileDescriptor file(
      openat(folder->get(), name.c_str(),
             O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644));
  struct stat status {};
  if (!file.valid() || fstat(file.get(), &status) != 0)
    return errno == ELOOP ? Obstacle("its file is a link") : LastSystemError();
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1 || status.st_uid != geteuid())
    return Obstacle("its file is a link, or is not this user's own regular file");
  const ssize_t written = write(file.get(), line.data(), line.size());
  if (written < 0) return LastSystemError();
  return written == std::ssize(line) ? Ok() : Obstacle("there was no room for all of it");
}

}  // namespace

RecordSink::RecordSink(const Settings& settings) : launch_(settings.launch) {
  if (settings.report == kReportToStderr) return;
  char here[PATH_MAX];
  const bool is_relative =
      !settings.report.starts_with('/') && getcwd(here, sizeof(here)) != nullptr;
  folder_ = is_relative ? Concat(here, "/", settings.report) : settings.report;
  while (folder_.size() > 1 && folder_.ends_with('/')) folder_.pop_back();
  // Two users may have jobs of one name on one node.
  file_ = Concat(launch_.job.empty() ? "no-job" : AsLabel(launch_.job), ".", AsLabel(HostName()),
                 ".", geteuid(), ".jsonl");
}

bool RecordSink::Append(const Json& record, const Log& log) const {
  const auto status = std::make_shared<Status>(Ok());
  const auto write = [status, folder = folder_, file = file_,
                      line = Concat(CompactJson(record).view(), "\n")] {
    *status = folder.empty() ? WriteAll(STDERR_FILENO, line) : AppendToFile(folder, file, line);
  };
  const Result<Duration> ran = RunOnWorker(write, Duration::zero());
  if (ran.ok() && status->ok()) return true;
  // A warning would hang or fail where the record did.
  if (folder_.empty() && (ran.ok() || ran.error().kind == ErrorKind::kUnavailable)) return false;
  std::string cause = ran.ok() ? status->error().message : ran.error().message;
  if (!ran.ok() && ran.error().kind == ErrorKind::kUnavailable)
    cause = "its file system does not answer";
  log.Warn(
      Concat("cannot write its record in NCCL_ENV_VAULT_REPORT ", Quoted(folder_), " (", cause, ")")
          .c_str());
  return false;
}

}  // namespace env_vault
