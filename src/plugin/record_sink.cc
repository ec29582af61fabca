#include "plugin/record_sink.h"

#include <sys/stat.h>

#include <atomic>
#include <memory>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/worker.h"
#include "job/node_facts.h"
#include "job/record/pieces.h"

namespace env_vault {
namespace {

Error Obstacle(const char* cause) { return {ErrorKind::kSystem, cause}; }

// The folder may lie in one that others can write, so only a link of ours or of root's is followed.
Result<FileDescriptor> OpenFolder(const RecordDestination& destination) {
  const std::string& path = destination.folder;
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    RETURN_IF_ERROR(destination.MakeFolder());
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
Status AppendToFile(const RecordDestination& destination, const std::string& name,
                    std::string_view line) {
  const Result<FileDescriptor> folder = OpenFolder(destination);
  RETURN_IF_ERROR(folder);
  const FileDescriptor file(
      openat(folder->get(), name.c_str(),
             O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644));
  struct stat status {};
  if (!file.valid() || fstat(file.get(), &status) != 0)
    return errno == ELOOP ? Obstacle("its file is a link") : LastSystemError();
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1 || status.st_uid != geteuid())
    return Obstacle("its file is a link, or is not this user's own regular file");
  // A folder with the set-group-id bit is one that its group is meant to read.
  struct stat of_folder {};
  if ((status.st_mode & S_IRGRP) == 0 && fstat(folder->get(), &of_folder) == 0 &&
      (of_folder.st_mode & S_ISGID) != 0 && destination.kind == RecordDestination::kNamedFolder)
    fchmod(file.get(), (status.st_mode & ALLPERMS) | S_IRGRP);
  const ssize_t written = write(file.get(), line.data(), line.size());
  if (written < 0) return LastSystemError();
  return written == std::ssize(line) ? Ok() : Obstacle("there was no room for all of it");
}

Status WriteToStderr(const std::string& record) {
  struct stat status {};
  if (fstat(STDERR_FILENO, &status) != 0 || S_ISREG(status.st_mode))
    return WriteAll(STDERR_FILENO, record + "\n");
  for (const std::string& line : CutIntoPieces(record)) {
    RETURN_IF_ERROR(WriteAll(STDERR_FILENO, line + "\n"));
  }
  return Ok();
}

}  // namespace

RecordSink::RecordSink(RecordDestination destination, const Settings& settings)
    : destination_(std::move(destination)), scheduling_(settings.scheduling) {
  std::string job = LabelOfJob(scheduling_.job);
  // A file that every run added to would never grow old, nor show by its size that a run wrote
  // nothing.
  if (scheduling_.job.empty() && destination_.kind == RecordDestination::kDefaultFolder)
    job += "-" + FormatRfc3339(system_clock.Now()).substr(0, std::size("YYYY-MM-DD") - 1);
  if (scheduling_.job.empty() && !settings.hand_over.node.id.empty())
    job += "-" + AsLabel(settings.hand_over.node.id);
  // Two users may have jobs of one name on one node.
  file_ = Concat(job, ".", AsLabel(HostName()), ".", geteuid(), kRecordFileSuffix);
}

bool RecordSink::Append(const Record& record, const Log& log) const {
  const bool is_stderr = destination_.kind == RecordDestination::kStderr;
  const auto status = std::make_shared<Status>(Ok());
  const auto is_written = std::make_shared<std::atomic<bool>>();
  const auto write = [status, is_written, is_stderr, destination = destination_, file = file_,
                      is_init = record.event == Record::kInit,
                      line = std::string(CompactJson(RecordAsJson(record)).view())] {
    *status = is_stderr ? WriteToStderr(line) : AppendToFile(destination, file, line + "\n");
    *is_written = status->ok();
    if (is_init) destination.RemoveOld();
  };
  const Result<Duration> ran = RunOnWorker(write, Duration::zero());
  if (*is_written) return true;
  if (destination_.kind == RecordDestination::kDefaultFolder) return false;
  // A warning would hang or fail where the record did.
  if (is_stderr && (ran.ok() || ran.error().kind == ErrorKind::kUnavailable)) return false;
  std::string cause = ran.ok() ? status->error().message : ran.error().message;
  if (!ran.ok() && ran.error().kind == ErrorKind::kUnavailable)
    cause = "its file system does not answer";
  log.Warn(Concat("cannot write its record in NCCL_ENV_VAULT_REPORT ",
                  QuotedPath(destination_.folder), " (", cause, ")")
               .c_str());
  return false;
}

}  // namespace env_vault
